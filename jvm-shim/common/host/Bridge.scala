package org.apache.spark.sql.sparkbridge

import java.lang.reflect.Method
import java.util.concurrent.ConcurrentHashMap

/**
 * Where every call from Rust enters (`jvm/bridge.rs`). Integers arrive as `Long`, lists as
 * `Array[AnyRef]`, and absent values as null.
 */
object Bridge {
  private val objects = new ConcurrentHashMap[String, AnyRef]
  private val methods = new ClassValue[Map[String, Method]] {
    override def computeValue(owner: Class[_]): Map[String, Method] =
      owner.getMethods.filterNot(_.isBridge).map(method => method.getName -> method).toMap
  }

  /**
   * The request is a target, a method's name and its arguments. A target that is text names an object here,
   * and the call is then made in its first argument's session.
   */
  def invoke(request: Array[AnyRef]): AnyRef = {
    val target = request(0) match {
      case name: String => objects.computeIfAbsent(name, _ => Reflection.scalaObject(Class.forName(s"${getClass.getPackage.getName}.$name$$")))
      case instance => instance
    }
    val (name, arguments) = (request(1).asInstanceOf[String], request(2).asInstanceOf[Array[AnyRef]])
    (if (request(0).isInstanceOf[String]) arguments.headOption.orNull else target) match {
      case member: SessionMember if !SessionMember.WorkAfterStop(name) => member.session.enter(call(target, name, arguments))
      case _ => call(target, name, arguments)
    }
  }

  def call(target: AnyRef, name: String, arguments: Array[AnyRef]): AnyRef = Reflection.invoke(methods.get(target.getClass)(name), target, arguments)

  def describe(error: Throwable): AnyRef = Errors.describe(error)

  def toInt(number: Long): Int =
    if (number.isValidInt) number.toInt else throw new RefusedException(s"$number is more than Spark's limit of ${Int.MaxValue}")

  def doubles(bits: Array[Long]): Array[Double] = bits.map(java.lang.Double.longBitsToDouble)

  def texts(list: Array[AnyRef]): List[String] = list.toList.map(_.asInstanceOf[String])

  /** Reads a list in which each key is followed by its value. */
  def pairs(list: Array[AnyRef]): Map[String, String] =
    texts(list).grouped(2).map(pair => pair.head -> pair.last).toMap
}

/** An object whose methods need a running session. */
trait SessionMember {
  def session: Session
}

object SessionMember {
  val WorkAfterStop: Set[String] = Set("close", "stop", "isActive", "gauges")
}
