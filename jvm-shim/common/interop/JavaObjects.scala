package org.apache.spark.sql.sparkbridge

import java.lang.reflect.{Field, Modifier}

import scala.reflect.NameTransformer
import scala.util.Try

import org.apache.commons.lang3.ClassUtils
import org.apache.spark.sql.Dataset
import org.apache.spark.util.Utils

/** Calls and fields of an object, or of a class, for `interop/object.rs`. */
sealed trait JavaTarget extends SessionMember {
  def className(): String

  /** Where members are looked for, in order: a class, and its instance or null for its static members. */
  protected def places: List[(Class[_], AnyRef)]

  private def methods(name: String): Option[(List[Member], AnyRef)] = places.iterator.map { case (owner, receiver) =>
    Members.named(owner, name).filter(receiver != null || _.isStatic) -> receiver
  }.find(_._1.nonEmpty)

  protected final def default(method: String)(position: Int): Option[Array[AnyRef] => AnyRef] =
    methods(s"$method$$default$$${position + 1}").map { case (getters, receiver) =>
      // A later parameter list's default may depend on the earlier lists.
      earlier => getters.head.run(receiver, earlier.take(getters.head.parameters.length))
    }

  protected final def choose(name: String, members: List[Member], receiver: AnyRef, arguments: Array[AnyRef]): AnyRef = {
    val values = arguments.map(JavaValues.fromRust(_, session))
    val properties = session.engine.context.getLocalProperties
    val isPooledThread = properties.isEmpty
    try JavaValues.toRust(Overloads.call(s"${className()}.$name", members, receiver, values)(default(NameTransformer.encode(name))), session)
    // A job group would otherwise pass to whichever call gets this thread next.
    finally if (isPooledThread && !properties.isEmpty) properties.clear()
  }

  final def call(name: String, arguments: Array[AnyRef]): AnyRef = {
    val (members, receiver) = methods(name).orElse(methods(NameTransformer.encode(name))).getOrElse {
      throw new RefusedException(s"${className()} has no public method $name")
    }
    choose(name, members, receiver, arguments)
  }

  private def publicField(name: String): Option[(Field, AnyRef)] = places.flatMap { case (owner, receiver) =>
    val field = try Some(owner.getField(name)) catch { case _: NoSuchFieldException | _: NoClassDefFoundError => None }
    field.filter(field => (receiver != null || Modifier.isStatic(field.getModifiers)) && field.trySetAccessible()).map(_ -> receiver)
  }.headOption

  /** Scala's `val` and `var` are methods. */
  final def field(name: String): AnyRef = publicField(name) match {
    case Some((field, receiver)) => JavaValues.toRust(field.get(receiver), session)
    case None if methods(name).nonEmpty => call(name, Array.empty)
    case None => throw new RefusedException(s"${className()} has no public field $name")
  }

  final def setField(name: String, value: Array[AnyRef]): Unit = publicField(name).filterNot(found => Modifier.isFinal(found._1.getModifiers)) match {
    case Some((field, receiver)) =>
      val fit = Fits.fit(JavaValues.fromRust(value(0), session), field.getGenericType)
      field.set(receiver, fit.getOrElse(throw new RefusedException(s"the value does not fit ${className()}.$name, a ${field.getType.getSimpleName}")).value)
    case None if methods(name + "_$eq").nonEmpty => call(name + "_$eq", value)
    case None => throw new RefusedException(s"${className()} has no public field $name that can be set")
  }
}

final class JavaObject(val value: AnyRef, override val session: Session) extends JavaTarget {
  override protected def places: List[(Class[_], AnyRef)] = List(value.getClass -> value)

  override def className(): String = value.getClass.getName

  def open(kind: String): AnyRef = JavaValues.open(value, kind, session)

  /** `inputs` are the frames that went into making it. */
  def toFrame(inputs: Array[AnyRef]): Frame = value match {
    case rows: Dataset[_] =>
      val table = rows.toDF().asInstanceOf[Compat.Table]
      if (table.sparkSession.sparkContext ne session.engine.context) throw new SessionStoppedException
      session.resources.hideBehindRdds(table.queryExecution.analyzed, inputs.toList.flatMap(_.asInstanceOf[Frame].resources))
      session.frame(table)
    case _ => throw new RefusedException(s"a ${className()} is no DataFrame")
  }
}

final class JavaClass(name: String, plain: Option[Class[_]], module: Option[AnyRef], override val session: Session) extends JavaTarget {
  override def className(): String = name

  override protected val places: List[(Class[_], AnyRef)] =
    module.map[(Class[_], AnyRef)](instance => (instance.getClass, instance)).toList ::: plain.map[(Class[_], AnyRef)]((_, null)).toList

  def construct(constructor: String, arguments: Array[AnyRef]): AnyRef = plain.toList.flatMap(Members.named(_, constructor)) match {
    case Nil => throw new RefusedException(s"$name has no public constructor")
    case constructors => choose(constructor, constructors, null, arguments)
  }

  def scalaObject(): AnyRef = new JavaObject(module.getOrElse(throw new RefusedException(s"$name is no Scala object")), session)

  def classObject(): AnyRef = new JavaObject(plain.getOrElse(places.head._1), session)
}

/** What `interop/mod.rs` calls. */
object JavaObjects {
  /** Takes `Map.Entry` as well as `Map$Entry`. */
  private def load(name: String, initialise: Boolean = true): Option[Class[_]] =
    try Some(ClassUtils.getClass(Utils.getContextOrSparkClassLoader, name, initialise)) catch { case _: ClassNotFoundException => None }

  def require(name: String, initialise: Boolean = true): Class[_] = load(name, initialise).getOrElse(throw absent(name))

  private def absent(name: String) = new RefusedException(s"there is no class $name; add its jar with add_jar, or the builder's jars or packages")

  def findClass(session: Session, name: String): JavaClass = {
    val module = load(name.stripSuffix("$") + "$").flatMap(owner => Try(Reflection.scalaObject(owner)).toOption)
    val plain = load(name)
    if (plain.isEmpty && module.isEmpty) throw absent(name)
    new JavaClass(name, plain, module, session)
  }

  def sparkSession(session: Session): JavaObject = new JavaObject(session.spark, session)

  def sparkContext(session: Session): JavaObject = new JavaObject(session.engine.context, session)

  /** Gives a Rust value an identity in the JVM. */
  def box(session: Session, value: AnyRef): JavaObject =
    new JavaObject(Fits.fit(JavaValues.fromRust(value, session), classOf[AnyRef]).flatMap(fit => Option(fit.value)).getOrElse {
      throw new RefusedException("the value is null, so it has no methods or fields")
    }, session)
}
