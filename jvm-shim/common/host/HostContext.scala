package org.apache.spark.sql.sparkbridge

import org.apache.spark.{SparkConf, SparkContext}

/** A context that only the Rust program and Spark itself can stop. Existing jobs all end by stopping theirs. */
final class HostContext(settings: SparkConf) extends SparkContext(settings) {
  /** Still false while Spark's constructor runs, which stops a context that fails to start. */
  @volatile private var started = false
  started = true

  /** Users' log settings name Spark's class. */
  override protected def logName: String = classOf[SparkContext].getName

  override def stop(exitCode: Int): Unit =
    if (started && HostContext.calledByGuest) GuestJob.current.foreach(_.noteStop()) else super.stop(exitCode)
}

object HostContext {
  private val SparksOwn = Seq("org.apache.spark.", "org.apache.hadoop.", "io.netty.", "scala.")

  /** Our own shutdown is on spark-submit's thread. Otherwise, Spark's own calls have no one else's code on the stack. */
  private def calledByGuest: Boolean = !Submission.isItsThread && {
    def isForeign(owner: Class[_]) = !owner.getModule.isNamed && (owner == classOf[JavaObject] || owner == classOf[JavaClass] ||
      (owner.getClassLoader ne getClass.getClassLoader) || !SparksOwn.exists(owner.getName.startsWith))
    StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).walk[Boolean](_.anyMatch(frame => isForeign(frame.getDeclaringClass)))
  }
}
