package org.apache.spark.sql.sparkbridge

import scala.util.Try

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import com.fasterxml.jackson.databind.node.ArrayNode
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.types._

/** The JVM's half of `transfer/schema.rs`. Types that only some Spark versions have are known by name. */
object Types {
  val json: ObjectMapper = new ObjectMapper

  /** The type that a kind stands for when nothing more is declared. */
  val Plain: Map[String, DataType] = Map(
    "null" -> NullType, "boolean" -> BooleanType, "byte" -> ByteType, "short" -> ShortType,
    "integer" -> IntegerType, "long" -> LongType, "float" -> FloatType, "double" -> DoubleType,
    "string" -> StringType, "binary" -> BinaryType, "date" -> DateType, "timestamp" -> TimestampType,
    "timestamp_ntz" -> TimestampNTZType, "year_month" -> YearMonthIntervalType(),
    "day_time" -> DayTimeIntervalType(), "calendar" -> CalendarIntervalType)

  private val KindsByClass: Map[String, String] = Map(
    "VariantType" -> "variant", "TimeType" -> "time", "GeometryType" -> "geospatial",
    "GeographyType" -> "geospatial", "TimestampLTZNanosType" -> "timestamp_nanos",
    "TimestampNTZNanosType" -> "timestamp_ntz_nanos")

  private val NamesWithPrecision: Map[String, String] =
    Map("time" -> "time", "timestamp_nanos" -> "timestamp_ltz", "timestamp_ntz_nanos" -> "timestamp_ntz")

  def kindOf(dataType: DataType): String = dataType match {
    case userDefined: UserDefinedType[_] => kindOf(userDefined.sqlType)
    case _: StringType | _: CharType | _: VarcharType => "string"
    case _: DecimalType => "decimal"
    case _: YearMonthIntervalType => "year_month"
    case _: DayTimeIntervalType => "day_time"
    case CalendarIntervalType => "calendar"
    case NullType => "null"
    case other => KindsByClass.getOrElse(other.getClass.getSimpleName.stripSuffix("$"), other.typeName)
  }

  /** The type with every user-defined type replaced by the one that it is stored as. */
  def stored(dataType: DataType): DataType = dataType match {
    case userDefined: UserDefinedType[_] => stored(userDefined.sqlType)
    case array: ArrayType => array.copy(elementType = stored(array.elementType))
    case map: MapType => map.copy(keyType = stored(map.keyType), valueType = stored(map.valueType))
    case struct: StructType => StructType(struct.fields.map(field => field.copy(dataType = stored(field.dataType))))
    case other => other
  }

  private def children(dataType: DataType): Seq[StructField] = dataType match {
    case userDefined: UserDefinedType[_] => children(userDefined.sqlType)
    case ArrayType(element, nullable) => Seq(StructField("item", element, nullable))
    case MapType(key, value, nullable) => Seq(StructField("key", key, nullable = false), StructField("value", value, nullable))
    case struct: StructType => struct.fields.toSeq
    case _ => Nil
  }

  def parse(ddl: String): StructType = withoutLengths(StructType.fromDDL(ddl)).asInstanceOf[StructType]

  def parseType(ddl: String): DataType = withoutLengths(DataType.fromDDL(ddl))

  private def withoutLengths(dataType: DataType): DataType = CharVarcharUtils.replaceCharVarcharWithString(dataType)

  def toJson(schema: StructType): String = {
    val nodes = json.createArrayNode()
    schema.foreach(write(_, nodes))
    json.writeValueAsString(nodes)
  }

  private def write(field: StructField, nodes: ArrayNode): Unit = {
    val kind = kindOf(field.dataType)
    val node = nodes.addObject().put("name", field.name).put("nullable", field.nullable).put("kind", kind)
    node.put("children", children(field.dataType).size)
    if (field.metadata != Metadata.empty) node.put("metadata", field.metadata.json)
    field.dataType match {
      case userDefined: UserDefinedType[_] => node.put("declared", userDefined.json)
      case other if kind == "geospatial" || Plain.get(kind).exists(_ != other) => node.put("declared", other.sql)
      case _ =>
    }
    if (kind == "decimal" || NamesWithPrecision.contains(kind)) node.put("precision", Reflection.call[Int](stored(field.dataType), "precision"))
    if (kind == "decimal") node.put("scale", Reflection.call[Int](stored(field.dataType), "scale"))
    children(field.dataType).foreach(write(_, nodes))
  }

  def fromJson(text: String): StructType = {
    val nodes = json.readTree(text).elements()
    val fields = Array.newBuilder[StructField]
    while (nodes.hasNext) fields += read(nodes)
    StructType(fields.result())
  }

  private def read(nodes: java.util.Iterator[JsonNode]): StructField = {
    val node = nodes.next()
    def text(key: String): Option[String] = Option(node.path(key).textValue)
    val (name, kind) = (node.get("name").textValue, node.get("kind").textValue)
    val children = Vector.fill(node.get("children").intValue)(read(nodes))
    def named(ddl: String): DataType = Try(DataType.fromDDL(ddl)).getOrElse {
      throw new RefusedException(s"column `$name`: Spark ${org.apache.spark.SPARK_VERSION} has no type ${ddl.toUpperCase(java.util.Locale.ROOT)}, or it is not enabled")
    }
    val dataType = kind match {
      case "decimal" => DecimalType(node.get("precision").intValue, node.get("scale").intValue)
      case "array" => ArrayType(children(0).dataType, children(0).nullable)
      case "map" => MapType(children(0).dataType, children(1).dataType, children(1).nullable)
      case "struct" => StructType(children)
      case "geospatial" => named("geometry(any)")
      case _ if NamesWithPrecision.contains(kind) => named(s"${NamesWithPrecision(kind)}(${node.path("precision").asInt(6)})")
      case _ => Plain.getOrElse(kind, named(kind))
    }
    // The mark is stale if the user has changed the column's type and kept its metadata.
    val declared = text("declared").map(it => if (it.startsWith("{")) DataType.fromJson(it) else named(it)).filter(sameLayout(_, dataType))
    StructField(name, declared.getOrElse(dataType), node.get("nullable").booleanValue, text("metadata").fold(Metadata.empty)(Metadata.fromJson))
  }

  private def sameLayout(declared: DataType, found: DataType): Boolean = {
    val (declaredChildren, foundChildren) = (children(declared), children(found))
    kindOf(declared) == kindOf(found) && (kindOf(found) != "decimal" || stored(declared) == stored(found)) &&
      declaredChildren.corresponds(foundChildren) { (a, b) =>
        a.name == b.name && (a.nullable || !b.nullable) && sameLayout(a.dataType, b.dataType)
      }
  }
}
