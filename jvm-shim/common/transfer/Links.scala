package org.apache.spark.sql.sparkbridge

import java.util.concurrent.ConcurrentHashMap

import scala.concurrent.{ExecutionContext, Future}
import scala.reflect.ClassTag

import org.apache.spark.SparkEnv
import org.apache.spark.rpc._
import org.apache.spark.util.{RpcUtils, ThreadUtils}

/**
 * The driver's end of the link to other JVMs' executors. It uses Spark's own RPC, and so its
 * authentication and encryption. Chunks come through here one by one, so no partition is held whole.
 */
final class DriverLink(override val rpcEnv: RpcEnv) extends RpcEndpoint {
  import DriverLink._

  private val executors = new ConcurrentHashMap[RpcAddress, RpcEndpointRef]
  /** Decoding on Spark's dispatcher threads would hold up heartbeats. */
  private val threads = ThreadUtils.newDaemonCachedThreadPool("sparkbridge-link", Runtime.getRuntime.availableProcessors)
  private implicit val onThreads: ExecutionContext = ExecutionContext.fromExecutor(threads)

  override def receiveAndReply(context: RpcCallContext): PartialFunction[Any, Unit] = {
    case Register(executor) =>
      executors.put(context.senderAddress, executor)
      context.reply(true)
    case Deliver(sink, partition, attempt, chunk) => answer(context)(sink.ask("chunk", partition, attempt, chunk))
    case HasReached(stream, partition) => answer(context)(stream.ask("hasReached", partition))
    case Fetch(upload, batch, columns) => answer(context)(upload.call("packed", batch, columns))
    case Print(executor, text) =>
      answer(context) {
        System.err.print(text.stripSuffix("\n").split("\n", -1).map(line => s"[executor $executor] $line\n").mkString)
        true
      }
  }

  private def answer(context: RpcCallContext)(work: => Any): Unit =
    Future(work).onComplete(_.fold(context.sendFailure, context.reply))

  override def onDisconnected(address: RpcAddress): Unit = executors.remove(address)

  override def onStop(): Unit = threads.shutdown()

  /** An executor reads messages with a class loader that lacks the shim, so use none of its classes. */
  def tellExecutors(message: Any): Unit = executors.values.forEach(_.send(message))
}

object DriverLink {
  val Name = "sparkbridge-driver"

  final case class Register(executor: RpcEndpointRef)
  final case class Deliver(sink: RustObject, partition: Int, attempt: Long, chunk: Array[Byte])
  final case class HasReached(stream: RustObject, partition: Int)
  final case class Fetch(upload: RustObject, batch: Int, columns: Array[Long])
  final case class Print(executor: String, text: String)
}

/** An executor's end of the link. */
object ExecutorLink {
  @volatile private var driver: RpcEndpointRef = _

  def inDriver: Boolean = driver == null

  def driverUrl: String = driver.address.toSparkURL

  def connect(env: SparkEnv)(receiver: PartialFunction[Any, Unit]): Unit = {
    val endpoint = new RpcEndpoint {
      override val rpcEnv: RpcEnv = env.rpcEnv
      override def receive: PartialFunction[Any, Unit] = receiver
    }
    driver = RpcUtils.makeDriverRef(DriverLink.Name, env.conf, env.rpcEnv)
    askDriver[Boolean](DriverLink.Register(env.rpcEnv.setupEndpoint("sparkbridge-executor", endpoint)))
  }

  def askDriver[T: ClassTag](message: Any): T = driver.askSync[T](message)
}
