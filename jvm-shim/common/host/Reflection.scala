package org.apache.spark.sql.sparkbridge

import java.lang.reflect.{Field, InvocationTargetException, Method}

/** Reaches the few private members of Spark and the JDK that have no public equivalent. */
object Reflection {
  def field(owner: Class[_], name: String): Field = {
    val fields = Iterator.iterate[Class[_]](owner)(_.getSuperclass).takeWhile(_ != null).flatMap(_.getDeclaredFields.toList)
    // Scala may prefix a private field's name with its class's.
    val found = fields.find(field => field.getName == name || field.getName.endsWith("$$" + name))
      .getOrElse(throw new NoSuchFieldException(s"${owner.getName}.$name"))
    found.setAccessible(true)
    found
  }

  def read[T](target: AnyRef, name: String): T = field(target.getClass, name).get(target).asInstanceOf[T]

  /** Throws what the method throws. `arguments` may be null. */
  def invoke(method: Method, target: AnyRef, arguments: Array[AnyRef]): AnyRef =
    try method.invoke(target, Option(arguments).getOrElse(Array.empty[AnyRef]): _*)
    catch { case wrapper: InvocationTargetException => throw wrapper.getCause }

  /** Calls a method that only some Spark versions have. */
  def call[T](target: AnyRef, name: String): T = target.getClass.getMethod(name).invoke(target).asInstanceOf[T]

  /** Calls a method with no parameters, whatever its visibility. `target` is null for a static one. */
  def callDeclared(owner: Class[_], name: String, target: AnyRef): AnyRef = {
    val method = owner.getDeclaredMethod(name)
    method.setAccessible(true)
    invoke(method, target, null)
  }

  /** The Scala `object` whose class this is. */
  def scalaObject(owner: Class[_]): AnyRef = owner.getField("MODULE$").get(null)
}
