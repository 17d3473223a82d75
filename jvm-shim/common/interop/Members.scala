package org.apache.spark.sql.sparkbridge

import java.lang.invoke.{MethodHandles, MethodType}
import java.lang.reflect.{Constructor, Executable, InvocationTargetException, Method, Modifier, Type}
import java.util.concurrent.ConcurrentHashMap

import scala.collection.mutable

import org.apache.commons.lang3.ClassUtils
import org.apache.spark.util.Utils
import org.apache.xbean.asm9.{ClassReader, ClassVisitor, MethodVisitor, Opcodes}

/** A public method or constructor. `run` takes the receiver, which may be null, and the arguments. */
final class Member(val name: String, val parameters: Array[Class[_]], val generic: Array[Type], modifiers: Int)(
    val run: (AnyRef, Array[AnyRef]) => AnyRef) {

  def isStatic: Boolean = Modifier.isStatic(modifiers)

  /** Scala's `A*` is a plain `Seq` to the JVM. */
  def takesVarargs: Boolean =
    (modifiers & Opcodes.ACC_VARARGS) != 0 || parameters.lastOption.exists(last => last.getName.startsWith("scala.") && last.getSimpleName == "Seq")

  override def toString: String = parameters.map(_.getSimpleName).mkString(s"$name(", ", ", ")")
}

/** Finds what can be called on a class. */
object Members {
  val Constructor = "<init>"

  private val found = new ClassValue[ConcurrentHashMap[String, List[Member]]] {
    override def computeValue(owner: Class[_]): ConcurrentHashMap[String, List[Member]] = new ConcurrentHashMap
  }

  /** One member for each list of parameters. */
  def named(owner: Class[_], name: String): List[Member] = found.get(owner).computeIfAbsent(name, _ => {
    val signatures = mutable.Set.empty[List[Class[_]]]
    (if (name == Constructor) List(owner) else ancestry(owner)).flatMap(declared(_, name)).filter(member => signatures.add(member.parameters.toList))
  })

  /** The class, its superclasses and their interfaces. */
  def ancestry(owner: Class[_]): List[Class[_]] = {
    val classes = mutable.Buffer.empty[Class[_]]
    ClassUtils.hierarchy(owner, ClassUtils.Interfaces.INCLUDE).forEach(next => classes += next)
    classes.toList
  }

  /** A method of a class that its module hides is reached through the interface that declares it. */
  private def declared(owner: Class[_], name: String): List[Member] =
    try {
      val all: Array[_ <: Executable] =
        if (name == Constructor) owner.getDeclaredConstructors else owner.getDeclaredMethods.filter(_.getName == name).sortBy(_.isBridge)
      all.toList.filter(member => Modifier.isPublic(member.getModifiers) && member.trySetAccessible()).map(reflected(name, _))
    } catch { case _: NoClassDefFoundError | _: TypeNotPresentException => fromClassFile(owner, name) }

  private def reflected(name: String, member: Executable): Member = {
    val parameters = member.getParameterTypes
    // An inner class's constructor leaves its outer instance out of its generic signature.
    val generic = Some(member.getGenericParameterTypes).filter(_.length == parameters.length).getOrElse(parameters.toArray[Type])
    new Member(name, parameters, generic, member.getModifiers)((receiver, arguments) => member match {
      case method: Method => Reflection.invoke(method, receiver, arguments)
      case constructor: Constructor[_] =>
        try constructor.newInstance(arguments: _*).asInstanceOf[AnyRef] catch { case wrapper: InvocationTargetException => throw wrapper.getCause }
    })
  }

  /** Reflection loads every class that any method names, and fails if one is absent. This loads only what is needed. */
  private def fromClassFile(owner: Class[_], name: String): List[Member] = {
    val descriptors = mutable.Buffer.empty[(Int, String)]
    val visitor = new ClassVisitor(Opcodes.ASM9) {
      override def visitMethod(access: Int, method: String, descriptor: String, signature: String, thrown: Array[String]): MethodVisitor = {
        if (method == name && Modifier.isPublic(access)) descriptors += access -> descriptor
        null
      }
    }
    val file = owner.getResourceAsStream("/" + owner.getName.replace('.', '/') + ".class")
    Utils.tryWithResource(file)(new ClassReader(_).accept(visitor, ClassReader.SKIP_CODE))
    descriptors.toList.flatMap { case (access, descriptor) =>
      try Some(linked(owner, name, access, MethodType.fromMethodDescriptorString(descriptor, owner.getClassLoader)))
      catch { case _: TypeNotPresentException => None }
    }
  }

  private def linked(owner: Class[_], name: String, access: Int, signature: MethodType): Member = {
    val (lookup, hasReceiver) = (MethodHandles.publicLookup.in(owner), name != Constructor && !Modifier.isStatic(access))
    val handle =
      if (hasReceiver) lookup.findVirtual(owner, name, signature)
      else if (name == Constructor) lookup.findConstructor(owner, signature)
      else lookup.findStatic(owner, name, signature)
    new Member(name, signature.parameterArray, signature.parameterArray.toArray[Type], access)((receiver, arguments) =>
      handle.asFixedArity.invokeWithArguments((if (hasReceiver) receiver +: arguments else arguments): _*))
  }
}
