package org.apache.spark.sql.sparkbridge

import java.util.{Collections, WeakHashMap}
import java.util.concurrent.atomic.AtomicBoolean

import scala.collection.mutable

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{ExternalRDD, LogicalRDD}

/** Something outside the JVM's heap that plans refer to. Waiting for the collector would keep it too long. */
trait Resource {
  def release(): Unit
}

trait UsesResources {
  def resources: Seq[Resource]
}

/** Releases each resource once no Rust handle holds it and no view or registered function refers to it. */
final class Resources(views: () => Iterable[LogicalPlan]) {
  private val holders = mutable.Map.empty[Resource, Int]
  /** A statement that is being analysed or run may have taken a resource from a view that has gone since. */
  private val statements = new Barrier

  /** Finds the resources of the functions that have names in SQL. */
  @volatile var ofFunctions: () => Iterable[Resource] = () => Nil

  private val behindRdds = Collections.synchronizedMap(new WeakHashMap[RDD[_], Seq[Resource]])

  /** A plan that JVM code made from an RDD does not show what that RDD reads. */
  def hideBehindRdds(plan: LogicalPlan, resources: Seq[Resource]): Unit =
    plan.flatMap(rddOf(_).toList).foreach(behindRdds.merge(_, resources, (known, more) => (known ++ more).distinct))

  private def rddOf(node: LogicalPlan): Option[RDD[_]] = Some(node).collect {
    case rows: LogicalRDD => rows.rdd
    case objects: ExternalRDD[_] => objects.rdd
  }

  def in(plan: => LogicalPlan): Set[Resource] = if (synchronized(holders.isEmpty)) Set.empty else collect(plan)

  private def collect(plan: LogicalPlan): Set[Resource] = {
    val found = mutable.Set.empty[Resource]
    plan.foreach { node =>
      val users = node +: node.expressions.flatMap(_.collect { case user: UsesResources => user })
      users.collect { case user: UsesResources => user }.foreach(found ++= _.resources)
      rddOf(node).foreach(rdd => found ++= behindRdds.getOrDefault(rdd, Nil))
      // Subqueries, and the queries inside commands and unresolved WITH clauses.
      node.innerChildren.collect { case inner: LogicalPlan => inner }.foreach(found ++= collect(_))
    }
    found.toSet
  }

  def hold(resources: Set[Resource]): java.io.Closeable = {
    count(resources, 1)
    val closed = new AtomicBoolean
    () => if (closed.compareAndSet(false, true) && count(resources, -1)) sweep()
  }

  /** Returns whether any of them is now unheld. */
  private def count(resources: Set[Resource], change: Int): Boolean = resources.nonEmpty && synchronized {
    resources.foreach(resource => if (change > 0 || holders.contains(resource)) holders(resource) = holders.getOrElse(resource, 0) + change)
    resources.exists(holders.get(_).contains(0))
  }

  def duringStatement[T](work: => T): T = statements.around(work)

  /** Call it after a view or a function may have gone. */
  def sweep(): Unit = {
    val candidates = unused()
    if (candidates.nonEmpty) statements.afterRunning(() => release(candidates.intersect(unused())))
  }

  private def unused(): Set[Resource] = {
    val unheld = synchronized(holders.collect { case (resource, 0) => resource }.toSet)
    if (unheld.isEmpty) unheld else unheld -- views().flatMap(collect) -- ofFunctions()
  }

  private def release(resources: Set[Resource]): Unit =
    synchronized(resources.filter(resource => holders.get(resource).contains(0) && holders.remove(resource).nonEmpty)).foreach(_.release())

  def releaseAll(): Unit = synchronized {
    holders.keys.foreach(_.release())
    holders.clear()
  }
}

/** Delays an action until the work that is running now has ended. Work that starts later does not count. */
final class Barrier(run: (() => Unit) => Unit = _()) {
  private var tickets = 0L
  private val running = mutable.SortedSet.empty[Long]
  private val waiting = mutable.Queue.empty[(Long, () => Unit)]

  def around[T](work: => T): T = {
    val ticket = synchronized {
      tickets += 1
      running += tickets
      tickets
    }
    try work
    finally advance(running -= ticket)
  }

  def afterRunning(action: () => Unit): Unit = advance(waiting.enqueue(tickets -> action))

  private def advance(change: => Unit): Unit = {
    val due = synchronized {
      change
      waiting.dequeueAll { case (ticket, _) => running.headOption.forall(_ > ticket) }
    }
    due.foreach { case (_, action) => run(action) }
  }
}

/** Counts the tasks that use each thing, and puts off its clean-up until the last has ended. */
final class Leases[K] {
  private val users = mutable.Map.empty[K, Int]
  private val cleanUps = mutable.Map.empty[K, () => Unit]

  def acquire(key: K): Unit = synchronized(users(key) = users.getOrElse(key, 0) + 1)

  def release(key: K): Unit = synchronized {
    users(key) -= 1
    if (users(key) == 0) {
      users -= key
      cleanUps.remove(key).foreach(_())
    }
  }

  def whenUnused(key: K)(cleanUp: => Unit): Unit = synchronized {
    // A later clean-up replaces an earlier one, so it must do as much.
    if (users.contains(key)) cleanUps(key) = () => cleanUp else cleanUp
  }
}
