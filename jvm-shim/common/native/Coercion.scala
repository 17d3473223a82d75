package org.apache.spark.sql.sparkbridge

import java.math.{BigDecimal, MathContext}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult.{TypeCheckFailure, TypeCheckSuccess}
import org.apache.spark.sql.catalyst.expressions.{BoundReference, Cast, EvalMode, Expression, NamedArgumentExpression, UnaryExpression}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Brings arguments to the types that a function takes. Spark's implicit casts would truncate, wrap and parse. */
object Coercion {
  /** Any decimal of this many digits can be read back from the nearest double. */
  private val DoubleDigits = 15

  /** Whether every value of one type is a value of the other. */
  def isLossless(from: DataType, to: DataType): Boolean = (from, to) match {
    case (NullType, _) | (_: StringType, _: StringType) => true
    case (from: ArrayType, to: ArrayType) => isLossless(from.elementType, to.elementType)
    case (from: MapType, to: MapType) => isLossless(from.keyType, to.keyType) && isLossless(from.valueType, to.valueType)
    case (from: StructType, to: StructType) => from.corresponds(to)((a, b) => a.name.equalsIgnoreCase(b.name) && isLossless(a.dataType, b.dataType))
    case (ByteType | ShortType, FloatType) | (ByteType | ShortType | IntegerType | FloatType, DoubleType) => true
    case (decimal: DecimalType, DoubleType) => decimal.precision <= DoubleDigits
    case (_: IntegralType | _: DecimalType, _: IntegralType | _: DecimalType) => Cast.canUpCast(from, to)
    case (DateType, TimestampType | TimestampNTZType) => true
    case (_: DayTimeIntervalType, _) if to == DayTimeIntervalType() => true
    case (_: YearMonthIntervalType, _) if to == YearMonthIntervalType() => true
    case _ => isStoredAlike(from, to)
  }

  private def isStoredAlike(from: DataType, to: DataType): Boolean = Types.stored(from).asNullable == Types.stored(to).asNullable

  /** Whether some values convert exactly, so that each is worth a check. */
  private def isCheckable(from: DataType, to: DataType): Boolean = (from, to) match {
    case (decimal: DecimalType, _: IntegralType) => decimal.scale == 0
    case (_: IntegralType | _: DecimalType, _: NumericType) | (DoubleType, FloatType) => true
    case _ => false
  }

  def check(label: String, arguments: Seq[Expression], declared: StructType): TypeCheckResult =
    if (arguments.size != declared.size) {
      TypeCheckFailure(s"the function of $label takes (${declared.map(_.dataType.sql).mkString(", ")}), but was given ${arguments.size} arguments")
    } else if (arguments.exists(_.isInstanceOf[NamedArgumentExpression])) {
      TypeCheckFailure(s"the function of $label takes its arguments by position, not by name")
    } else {
      arguments.map(_.dataType).zip(declared.map(_.dataType)).zipWithIndex.collectFirst {
        case ((from, to), index) if !isLossless(from, to) && !isCheckable(from, to) =>
          TypeCheckFailure(s"argument ${index + 1} of the function of $label is ${from.sql}, but it takes ${to.sql}; cast it first")
      }.getOrElse(TypeCheckSuccess)
    }

  /** The arguments must have passed [[check]]. */
  def convert(label: String, arguments: Seq[Expression], declared: StructType): Seq[Expression] =
    arguments.zip(declared.map(_.dataType)).zipWithIndex.map {
      case ((argument, to), _) if isStoredAlike(argument.dataType, to) => argument
      case ((argument, to), _) if isLossless(argument.dataType, to) => Cast(argument, to, Some(SQLConf.get.sessionLocalTimeZone), EvalMode.ANSI)
      case ((argument, to), index) => ExactCast(argument, to, s"argument ${index + 1} of the function of $label")
    }
}

/** A cast between numbers that fails where it would change the value. */
final case class ExactCast(child: Expression, dataType: DataType, subject: String) extends UnaryExpression with CodegenFallback {
  @transient private lazy val cast = Cast(BoundReference(0, child.dataType, nullable = false), dataType, None, EvalMode.TRY)

  override protected def nullSafeEval(value: Any): Any = value match {
    case long: Long if long.isValidInt && dataType == IntegerType => long.toInt
    case long: Long if long.isValidInt && dataType == DoubleType => long.toDouble
    case _ =>
      val converted = cast.eval(InternalRow(value))
      if (converted != null && isSame(value, converted)) converted
      else throw new RustFunctionException(s"$subject is $value, which ${dataType.sql} cannot hold exactly; cast it first")
  }

  private def isSame(value: Any, converted: Any): Boolean = (value, converted) match {
    case (double: Double, float: Float) => java.lang.Double.compare(double, float.toDouble) == 0
    // No float is exactly 0.1, so a fraction need only keep the digits that it has.
    case (decimal: Decimal, _: Double | _: Float) =>
      val digits = decimal.toJavaBigDecimal.stripTrailingZeros
      exactly(converted).round(if (digits.scale > 0) new MathContext(digits.precision) else MathContext.UNLIMITED).compareTo(digits) == 0
    case _ => exactly(value).compareTo(exactly(converted)) == 0
  }

  private def exactly(number: Any): BigDecimal = number match {
    case decimal: Decimal => decimal.toJavaBigDecimal
    case _: Double | _: Float => new BigDecimal(number.asInstanceOf[Number].doubleValue)
    case _ => BigDecimal.valueOf(number.asInstanceOf[Number].longValue)
  }

  override def toString: String = s"exact_cast($child as ${dataType.simpleString})"

  override protected def withNewChildInternal(newChild: Expression): ExactCast = copy(child = newChild)
}
