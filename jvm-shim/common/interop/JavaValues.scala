package org.apache.spark.sql.sparkbridge

import java.lang.{Boolean => JavaBoolean, Byte => JavaByte, Double => JavaDouble, Float => JavaFloat, Long => JavaLong, Short => JavaShort}

import scala.collection.mutable

import org.apache.spark.sql.{Column, Row}

/** The JVM's half of `interop/value.rs`. */
object JavaValues {
  def fromRust(value: AnyRef, session: Session): AnyRef = value match {
    case number: Array[Long] => number(0).toInt match {
      case 0 => Byte.box(number(1).toByte)
      case 1 => Short.box(number(1).toShort)
      case 2 => Int.box(number(1).toInt)
      case 3 => Float.box(JavaFloat.intBitsToFloat(number(1).toInt))
      case _ => Double.box(JavaDouble.longBitsToDouble(number(1)))
    }
    case list: Array[AnyRef] =>
      def items = list.toList.tail.map(fromRust(_, session))
      list(0) match {
        case "list" => Fits.Items(items)
        case "map" => Fits.Entries(items.grouped(2).map(pair => pair.head -> pair.last).toList)
        case _ => Columns.decode(list(1).asInstanceOf[Array[AnyRef]], session).head
      }
    case held: JavaObject =>
      session.requireOwn(held)
      held.value
    case frame: Frame => session.own(frame)
    case plain => plain
  }

  def toRust(value: Any, session: Session): AnyRef = value.asInstanceOf[AnyRef] match {
    case null | _: scala.runtime.BoxedUnit => null
    case plain @ (_: JavaBoolean | _: JavaLong | _: String) => plain
    case number: JavaByte => Array(0L, number.longValue)
    case number: JavaShort => Array(1L, number.longValue)
    case number: Integer => Array(2L, number.longValue)
    case number: JavaFloat => Array(3L, JavaFloat.floatToRawIntBits(number).toLong)
    case number: JavaDouble => Array(4L, JavaDouble.doubleToRawLongBits(number))
    case character: Character => character.toString
    case other => new JavaObject(other, session)
  }

  /** Opens an object as the kind that `FromJava` asks for. */
  def open(value: AnyRef, kind: String, session: Session): AnyRef = {
    def wrong = throw new RefusedException(s"a ${value.getClass.getName} is no $kind")
    def listed(items: Iterable[Any]) = items.iterator.map(toRust(_, session)).toArray[AnyRef]
    def copied(items: java.lang.Iterable[_]) = {
      val copy = mutable.Buffer.empty[Any]
      items.forEach(item => copy += item)
      copy
    }
    (kind, value) match {
      case ("option", option: Option[_]) => toRust(option.getOrElse(null), session)
      case ("option", option: java.util.Optional[_]) => if (option.isPresent) toRust(option.get, session) else null
      case ("option", other) => toRust(other, session)
      case ("bytes", bytes: Array[Byte]) => bytes
      case ("list", array: Array[_]) => listed(array.toList)
      case ("list", items: Iterable[_]) => listed(items)
      case ("list", items: java.lang.Iterable[_]) => listed(copied(items))
      case ("list", map: java.util.Map[_, _]) => listed(copied(map.entrySet))
      case ("list", entry: java.util.Map.Entry[_, _]) => listed(List(entry.getKey, entry.getValue))
      case ("list", row: Row) => listed(row.toSeq)
      case ("list", tuple: Product) if tuple.getClass.getName.startsWith("scala.Tuple") => listed(tuple.productIterator.toList)
      case ("Column", column: Column) => column
      case _ => wrong
    }
  }
}
