package org.apache.spark.sql.sparkbridge

import java.lang.reflect.{GenericArrayType, ParameterizedType, Type, TypeVariable, WildcardType}

import org.apache.commons.lang3.ClassUtils

/** A value that a parameter can take. The lower the cost, the less it was converted. */
final case class Fit(cost: Int, value: AnyRef)

/** Converts arguments from Rust to parameters' types. No number is rounded or wrapped. */
object Fits {
  /** A Rust list or map. It becomes whichever collection is asked for. */
  final case class Items(items: List[AnyRef])
  final case class Entries(entries: List[(AnyRef, AnyRef)])

  // As in Java, widening is preferred to boxing. Java has none of the later ones.
  private val Boxed = 10
  private val AsIs = 20
  private val Narrowed = 30
  private val Wrapped = 50

  private val Numbers = List[Class[_]](classOf[Byte], classOf[Short], classOf[Int], classOf[Long], classOf[Float], classOf[Double])

  /** `inScala` makes a collection with no declared type a Scala one. */
  def fit(argument: AnyRef, wanted: Type, inScala: Boolean = false): Option[Fit] = {
    val target = erased(wanted)
    argument match {
      case null => if (target == classOf[Option[_]]) Some(Fit(AsIs, None)) else if (target.isPrimitive) None else Some(Fit(AsIs, null))
      case _ if target == classOf[Option[_]] && !target.isInstance(argument) =>
        fit(argument, typeArgument(wanted, 0), inScala = true).map(inner => Fit(Wrapped + inner.cost, Some(inner.value)))
      case Items(items) => collection(items, wanted, target, inScala)
      case Entries(entries) => map(entries, wanted, target, inScala)
      case _ if ClassUtils.primitiveToWrapper(target) == argument.getClass && ClassUtils.isPrimitiveOrWrapper(target) =>
        Some(Fit(if (target.isPrimitive) 0 else Boxed, argument))
      case _ if target.isInstance(argument) => Some(Fit(AsIs, argument))
      case number: Number => converted(number, target)
      case text: String if text.length == 1 && primitive(target) == classOf[Char] => Some(Fit(Narrowed, Char.box(text.head)))
      case text: String if target.isEnum =>
        target.getEnumConstants.toList.collectFirst { case constant: Enum[_] if constant.name == text => Fit(Narrowed, constant) }
      case _ => None
    }
  }

  def erased(declared: Type): Class[_] = declared match {
    case plain: Class[_] => plain
    case generic: ParameterizedType => erased(generic.getRawType)
    case array: GenericArrayType => java.lang.reflect.Array.newInstance(erased(array.getGenericComponentType), 0).getClass
    case variable: TypeVariable[_] => erased(variable.getBounds.head)
    case wildcard: WildcardType => erased(wildcard.getUpperBounds.head)
    case _ => classOf[AnyRef]
  }

  private def typeArgument(declared: Type, index: Int): Type = declared match {
    case generic: ParameterizedType if generic.getActualTypeArguments.length > index => generic.getActualTypeArguments()(index)
    case array: GenericArrayType => array.getGenericComponentType
    case array: Class[_] if array.isArray => array.getComponentType
    case _ => classOf[AnyRef]
  }

  private def primitive(target: Class[_]): Class[_] = if (target.isPrimitive) target else ClassUtils.wrapperToPrimitive(target)

  private def converted(number: Number, target: Class[_]): Option[Fit] = {
    val (from, to) = (Numbers.indexOf(primitive(number.getClass)), Numbers.indexOf(primitive(target)))
    def isWhole(rank: Int) = rank < 4
    def exact(value: Number) = if (isWhole(from)) java.math.BigDecimal.valueOf(number.longValue).compareTo(
      if (isWhole(to)) java.math.BigDecimal.valueOf(value.longValue) else new java.math.BigDecimal(value.doubleValue)) == 0
    else java.lang.Double.compare(number.doubleValue, value.doubleValue) == 0
    if (from < 0 || to < 0 || (isWhole(to) && !isWhole(from))) None
    else {
      val value: Number = to match {
        case 0 => Byte.box(number.byteValue)
        case 1 => Short.box(number.shortValue)
        case 2 => Int.box(number.intValue)
        case 3 => Long.box(number.longValue)
        case 4 => Float.box(number.floatValue)
        case _ => Double.box(number.doubleValue)
      }
      val cost = if (to > from && target.isPrimitive) to - from else Narrowed + math.abs(to - from) + (if (target.isPrimitive) 0 else Boxed)
      if (exact(value)) Some(Fit(cost, value)) else None
    }
  }

  /** The dearest item's cost, and the values. */
  private def all(items: List[AnyRef], inScala: Boolean)(wanted: Int => Type): Option[(Int, List[AnyRef])] = {
    val fits = items.zipWithIndex.map { case (item, index) => fit(item, wanted(index), inScala) }
    if (fits.contains(None)) None else Some((0 :: fits.map(_.get.cost)).max -> fits.map(_.get.value))
  }

  /** The first kind that the parameter takes. Spark often has one overload for each, and any of them will do. */
  private def choose[T](target: Class[_], inScala: Boolean, kinds: List[(Class[_], T)]): Option[(Int, T)] = {
    val ranked = kinds.zipWithIndex.collect { case ((kind, make), rank) if target.isAssignableFrom(kind) => (kind, rank + 1, make) }
    val isLoose = ranked.map(_._1.getName.startsWith("scala.")).distinct.size > 1
    if (isLoose) ranked.find(_._1.getName.startsWith("scala.") == inScala).map(kind => (kinds.size + 1, kind._3))
    else ranked.headOption.map(kind => (kind._2, kind._3))
  }

  private def collection(items: List[AnyRef], wanted: Type, target: Class[_], inScala: Boolean): Option[Fit] = {
    def filled[C <: java.util.Collection[AnyRef]](empty: C)(values: List[AnyRef]) = { values.foreach(empty.add); empty }
    val isScala = target.getName.startsWith("scala.") || (inScala && target == classOf[AnyRef])
    val maker: Option[(Int, List[AnyRef] => AnyRef)] =
      if (target.isArray) Some(0 -> { values =>
        val array = java.lang.reflect.Array.newInstance(target.getComponentType, values.size)
        values.zipWithIndex.foreach { case (value, index) => java.lang.reflect.Array.set(array, index, value) }
        array
      })
      else if (target.getName == s"scala.Tuple${items.size}") Some(1 -> (values => target.getConstructors.head.newInstance(values: _*).asInstanceOf[AnyRef]))
      else choose[List[AnyRef] => AnyRef](target, inScala, List(
        classOf[List[_]] -> (values => values),
        classOf[Vector[_]] -> (_.toVector),
        classOf[java.util.ArrayList[_]] -> filled(new java.util.ArrayList[AnyRef]),
        classOf[Set[_]] -> (_.toSet),
        classOf[java.util.LinkedHashSet[_]] -> filled(new java.util.LinkedHashSet[AnyRef])))
    val isTuple = target.getName.startsWith("scala.Tuple")
    for ((rank, make) <- maker; (cost, values) <- all(items, isScala)(index => typeArgument(wanted, if (isTuple) index else 0)))
      yield Fit(100 * rank + cost, make(values))
  }

  private def map(entries: List[(AnyRef, AnyRef)], wanted: Type, target: Class[_], inScala: Boolean): Option[Fit] = {
    type Pairs = List[(AnyRef, AnyRef)]
    def filled(empty: java.util.Map[AnyRef, AnyRef])(pairs: Pairs) = { pairs.foreach { case (key, value) => empty.put(key, value) }; empty }
    val isScala = target.getName.startsWith("scala.") || (inScala && target == classOf[AnyRef])
    val kinds = List[(Class[_], Pairs => AnyRef)](
      classOf[Map[_, _]] -> (_.toMap),
      classOf[java.util.LinkedHashMap[_, _]] -> filled(new java.util.LinkedHashMap),
      classOf[java.util.Properties] -> filled(new java.util.Properties))
    for {
      (rank, make) <- choose(target, inScala, kinds)
      (keyCost, keys) <- all(entries.map(_._1), isScala)(_ => typeArgument(wanted, 0))
      (valueCost, values) <- all(entries.map(_._2), isScala)(_ => typeArgument(wanted, 1))
    } yield Fit(100 * rank + math.max(keyCost, valueCost), make(keys.zip(values)))
  }
}
