//! Calling the JVM.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sparkbridge::{JavaClass, JavaValue, Result, args, functions as f};

use crate::{scala::legacy_jar, support::*};

fn class(name: &str) -> JavaClass {
    spark().add_jar(legacy_jar(spark())).unwrap();
    spark().jvm().class(name).unwrap()
}

#[test]
fn the_most_specific_overload_is_called() -> Result<()> {
    let calls = class("legacy.Calls");
    let cases = [
        (args![1], "int"),
        (args![1_i16], "int"),
        (args![1_i64], "long"),
        (args![1.5], "object"),
        (args!["text"], "object"),
        (args![[1, 2]], "ints"),
        (args![vec![1_i64]], "longs"),
        (args![["a"]], "object"),
        (args![HashMap::from([("a", 1), ("b", 2)])], "map 3"),
    ];
    for (arguments, expected) in cases {
        assert_eq!(calls.call("pick", arguments)?.get::<String>()?, expected);
    }
    assert_fails(calls.call("tie", args![1, 1]), &["ambiguous", "tie(int, long)", "tie(long, int)"]);
    assert_fails(calls.call("pick", args![JavaValue::Null]), &["ambiguous", "int[]", "Map"]);
    assert_fails(calls.call("pick", args![1, 2]), &["legacy.Calls.pick(Integer, Integer)", "pick(long)"]);
    assert_fails(calls.call("absent", []), &["no public method absent"]);
    assert_fails(spark().jvm().class("legacy.Absent"), &["legacy.Absent", "add_jar"]);
    Ok(())
}

#[test]
fn scalas_conventions() -> Result<()> {
    let calls = class("legacy.Calls");
    assert_eq!(calls.call("greet", args!["é"])?.get::<String>()?, "hello éhello é");
    assert_eq!(calls.call("greet", args!["x", "hi", 1])?.get::<String>()?, "hi x");
    for parts in [args!["-", "a", "b"].to_vec(), args!["-", ["a", "b"]].to_vec()] {
        assert_eq!(calls.call("join", parts)?.get::<String>()?, "a-b");
    }
    assert_eq!(calls.call("join", args!["-"])?.get::<String>()?, "");
    assert_eq!(
        calls.call("nested", args![[["a", "b"], ["c", "d"]], [("k", 5_i64)]])?.get::<String>()?,
        "ac 5"
    );
    for (given, expected) in [(Some("ab"), Some("ba")), (None, None)] {
        assert_eq!(calls.call("orElse", args![given])?.get::<Option<String>>()?.as_deref(), expected);
    }
    assert!(calls.call("isNull", args![None::<&str>])?.get::<bool>()?);
    let lengths: BTreeMap<String, Option<u32>> =
        calls.call("lengths", args![BTreeSet::from(["", "abc"])])?.get()?;
    assert_eq!(lengths, [(String::new(), None), ("abc".to_owned(), Some(3))].into());

    calls.set_field("counter", 5)?;
    assert_eq!(calls.scala_object()?.field("counter")?.get::<i32>()?, 5);
    let point = class("legacy.Point").construct(args![1])?;
    let sum = point.call("+", args![&point])?;
    assert_eq!([sum.field("x")?.get::<i32>()?, sum.field("y")?.get()?], [2, 14]);
    assert_fails(point.set_field("x", 3), &["x that can be set"]);
    Ok(())
}

#[test]
fn javas_conventions() -> Result<()> {
    let text = class("java.lang.String").call("format", args!["%s %d %.1f", "a", 2_i64, 0.5])?;
    assert_eq!(text.get::<String>()?, "a 2 0.5");
    assert_eq!(spark().jvm().object(text)?.call("getBytes", args!["UTF-8"])?.get::<Vec<u8>>()?, b"a 2 0.5");
    assert_eq!(class("java.lang.Long").field("MIN_VALUE")?.get::<i64>()?, i64::MIN);
    // Its class is private to the JDK.
    let path = class("java.nio.file.Path").call("of", args!["a", "b"])?;
    assert_eq!(path.call("toString", [])?.get::<String>()?, "a/b");
    let day = class("java.time.LocalDate").call("of", args![2024, "FEBRUARY", 29])?;
    assert_eq!(day.call("getDayOfYear", [])?.get::<i32>()?, 60);
    let point = class("java.awt.Point").construct([])?;
    point.set_field("x", 4_i64)?;
    assert_eq!(point.call("getX", [])?.get::<f64>()?, 4.0);
    let thrown = assert_fails(class("java.lang.Integer").call("parseInt", args!["x"]), &["\"x\""]);
    assert_eq!(thrown.as_spark().unwrap().java_class(), "java.lang.NumberFormatException");
    assert_fails(class("java.lang.System").call("exit", args![7]), &["status 7"]);
    Ok(())
}

#[test]
fn no_number_is_rounded_or_wrapped() -> Result<()> {
    let (calls, objects) = (class("legacy.Calls"), class("java.util.Objects"));
    assert_eq!(calls.call("narrow", args![-128, 0.5])?.get::<String>()?, "-128 0.5");
    for unfit in [args![128, 0.5], args![1, 0.1], args![1.0, 0.5], args![1, 16_777_217]] {
        assert_fails(calls.call("narrow", unfit), &["fits none of", "narrow(byte, float)"]);
    }
    let same = |value: JavaValue| objects.call("requireNonNull", [value]);
    assert_fails(same((1_i64 << 40).into())?.get::<i32>(), &["1099511627776", "i32"]);
    assert_fails(same(((1_i64 << 53) + 1).into())?.get::<f64>(), &["f64"]);
    assert_fails(same(0.1.into())?.get::<f32>(), &["f32"]);
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let numbers =
            args![random.i8(..), random.i16(..), random.i32(..), random.i64(..), random.f32(), -random.f64()];
        assert_eq!(
            format!("{:?}", same(numbers.clone().into())?.get::<Vec<JavaValue>>()?),
            format!("{numbers:?}")
        );
    }
    Ok(())
}

#[test]
fn a_class_that_names_absent_classes_is_callable() -> Result<()> {
    let environment = class("org.apache.spark.SparkEnv").call("get", [])?;
    assert_eq!(environment.field("executorId")?.get::<String>()?, "driver");
    assert_eq!(spark().jvm().context()?.call("defaultParallelism", [])?.get::<i32>()?, 2);
    Ok(())
}

#[test]
fn frames_and_columns_go_in_and_come_out() -> Result<()> {
    let calls = class("legacy.Calls");
    let numbers = || unchanged(&upload(&batch([("n", array(Int64Array::from(vec![1, 2])))])));
    let doubled: Column = calls.call("doubled", args![col("n") + 1])?.get()?;
    let selected = spark().jvm().object(numbers())?.call("select", args![doubled.alias("d"), col("n")])?;
    assert_eq!(rows(&selected.get()?), ["4|1", "6|2"]);
    // Only an RDD's lineage still refers to the upload.
    let hidden = calls.call("throughRdd", args![numbers()])?.get::<DataFrame>()?.agg([f::sum("n")])?;
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(rows(&hidden), ["3"]);
    assert_eq!(rows(&spark().jvm().session()?.call("range", args![2])?.get()?), ["0", "1"]);
    assert_fails(
        calls.scala_object().map(JavaValue::from)?.get::<DataFrame>(),
        &["legacy.Calls$ is no DataFrame"],
    );
    Ok(())
}

#[test]
fn an_mllib_pipeline_is_fitted_saved_loaded_and_applied() -> Result<()> {
    let ml = |name: &str| class(&format!("org.apache.spark.ml.{name}"));
    let training = sql("select id as x, 3.0d * id + 1 as label from range(20)");
    let assembler = ml("feature.VectorAssembler").construct([])?;
    assembler.call("setInputCols", args![["x"]])?.call("setOutputCol", args!["features"])?;
    let regression = ml("regression.LinearRegression").construct([])?.call("setRegParam", args![0])?;
    let pipeline = ml("Pipeline").construct([])?.call("setStages", args![args![assembler, regression]])?;
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model").display().to_string();
    pipeline.call("fit", args![training])?.call("save", args![&path])?;

    let model = ml("PipelineModel").call("load", args![path])?;
    let predicted: DataFrame = model.call("transform", args![sql("select 100L as x")])?.get()?;
    assert_eq!(rows(&predicted.select([f::round("prediction", 6)])?), ["301.0"]);
    Ok(())
}

#[cfg(feature = "j4rs")]
#[test]
fn j4rs_shares_objects() -> Result<()> {
    let (jvm, j4rs) = (spark().jvm(), spark().jvm().j4rs()?);
    let ours = jvm.class("java.lang.StringBuilder")?.construct(args!["abc"])?;
    j4rs.invoke(&jvm.to_j4rs(&j4rs, &ours)?, "reverse", j4rs::InvocationArg::empty()).unwrap();
    assert_eq!(ours.call("toString", [])?.get::<String>()?, "cba");
    let theirs = j4rs.create_instance("java.util.ArrayList", j4rs::InvocationArg::empty()).unwrap();
    jvm.from_j4rs(&j4rs, &theirs)?.call("add", args![1])?;
    assert_eq!(
        j4rs.to_rust::<i32>(j4rs.invoke(&theirs, "size", j4rs::InvocationArg::empty()).unwrap()).unwrap(),
        1
    );
    Ok(())
}

#[test]
fn mllibs_functions_are_there_on_first_use() -> Result<()> {
    let (ml, sql_functions) =
        (class("org.apache.spark.ml.functions"), class("org.apache.spark.sql.functions"));
    let vector = ml.call("array_to_vector", args![sql_functions.call("col", args!["numbers"])?])?;
    let back = ml.call("vector_to_array", args![vector, "float64"])?;
    let frame = spark()
        .jvm()
        .object(sql("select array(1.5d, 2d) as numbers"))?
        .call("withColumn", args!["numbers", back])?;
    assert_eq!(frame.get::<DataFrame>()?.collect_as::<Vec<f64>>()?, [[1.5, 2.0]]);
    Ok(())
}
