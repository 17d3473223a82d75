//! Serving a session to other programs: the axum example, and Spark Connect.

#[path = "../../examples/service.rs"]
#[allow(dead_code)]
mod example;

use std::{
    fs,
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    path::{Path, PathBuf},
    process::Command,
};

use sparkbridge::{ConnectOptions, args};

use crate::harness::*;

pub const CASES: &[Case] = &[
    case("the_service_example_answers_and_stops_an_abandoned_query", serve_http),
    case("pyspark_connects_with_the_token_only", serve_connect),
];

fn request(address: SocketAddr, target: &str) -> TcpStream {
    let mut client = TcpStream::connect(address).unwrap();
    write!(client, "GET {target} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n").unwrap();
    client
}

fn serve_http(_: &str) {
    let spark = builder().warehouse(path("warehouse")).connect().unwrap();
    example::create_table(&spark).unwrap();
    assert!(path("warehouse/tables/flights/origin=JFK").is_dir());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(axum::serve(listener, example::routes(spark.clone())).into_future());
    let get = |target| {
        let mut reply = String::new();
        request(address, target).read_to_string(&mut reply).unwrap();
        serde_json::from_str::<serde_json::Value>(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    };

    let sample = include_str!("../../examples/data/flights.csv");
    let delays: Vec<_> = sample
        .lines()
        .filter(|line| line.contains(",B6,JFK,"))
        .map(|line| line.rsplit(',').next().unwrap())
        .collect();
    let worst = delays.iter().filter_map(|delay| delay.parse::<i32>().ok()).max().unwrap();
    let expected = serde_json::json!({"carrier": "B6", "flights": delays.len(), "worst_delay": worst});
    assert!(get("/delays?origin=JFK").as_array().unwrap().contains(&expected));
    assert_eq!(get("/delays?origin=%27%20or%20%27%27%3D%27"), serde_json::json!([]));

    let endless = "select 'B6' as carrier, 'JFK' as origin, hash(id) as arr_delay from range(9000000000000)";
    spark.sql(endless).unwrap().create_temp_view("flights").unwrap();
    let impatient = request(address, "/delays?origin=JFK");
    eventually("its job runs", || get("/health")["active_jobs"] == 1);
    drop(impatient);
    eventually("its job has stopped", || get("/health")["active_jobs"] == 0);
    assert_eq!(count_through_rust(&spark, 3), 3);
}

const CLIENT: &str = r#"
import sys
from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.remote(sys.argv[1]).create()
print(spark.sql("select sum(twice(id)) from global_temp.shared").first()[0], flush=True)
input()
print(spark.table("global_temp.shared").select(functions.call_function("twice", "id")).first()[0])
print(spark.catalog.tableExists("private"))
from pyspark.ml.functions import array_to_vector, vector_to_array
print(spark.range(1).select(vector_to_array(array_to_vector(functions.lit([1.5])))).first()[0])
for url in sys.argv[2:]:
    try:
        print(SparkSession.builder.remote(url).create().range(1).count())
    except Exception as error:
        print("UNAUTHENTICATED" in str(error))
"#;

/// The Connect client's libraries, installed once.
fn client_libraries() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("connect-client");
    if !folder.exists() {
        let draft = folder.with_extension("draft");
        let packages =
            ["pandas", "pyarrow", "grpcio", "grpcio-status", "googleapis-common-protos", "zstandard"];
        succeed(
            Command::new("python3")
                .args(["-m", "pip", "install", "--no-compile", "--upgrade", "--target"])
                .arg(&draft)
                .args(packages),
        );
        fs::rename(draft, &folder).unwrap();
    }
    folder
}

fn serve_connect(_: &str) {
    let spark = builder().connect().unwrap();
    spark.range(5..8).unwrap().map_batches("id long", Ok).unwrap().create_global_temp_view("shared").unwrap();
    spark.range(0..1).unwrap().create_temp_view("private").unwrap();
    spark.udf(|number: i64| number * 2).unwrap().register("twice").unwrap();
    assert_fails(spark.serve_connect(ConnectOptions::default().token("short")), &["16"]);
    let first = spark.serve_connect(ConnectOptions::default()).unwrap();
    assert_fails(spark.serve_connect(ConnectOptions::default()), &["already serves"]);
    let (port, old_url) = (first.port(), first.url());
    first.stop().unwrap();
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());

    let server = spark.serve_connect(ConnectOptions::default().port(port)).unwrap();
    let sockets = ["/proc/net/tcp", "/proc/net/tcp6"]
        .map(|table| fs::read_to_string(table).unwrap_or_default())
        .concat();
    let listening = sockets
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|socket| socket[3] == "0A");
    let addresses: Vec<_> =
        listening.filter_map(|socket| socket[1].strip_suffix(&format!(":{port:04X}"))).collect();
    assert!(
        !addresses.is_empty() && addresses.iter().all(|address| address.ends_with("0100007F")),
        "{addresses:?}"
    );

    let mut client = python(&spark);
    client.args(["-c", CLIENT, &server.url(), &old_url, &format!("sc://localhost:{port}")]);
    let mut client =
        client.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut answers =
        std::io::BufRead::lines(std::io::BufReader::new(client.stdout.take().unwrap())).map(Result::unwrap);
    assert_eq!(answers.next().unwrap(), "36");
    spark.udf(|number: i64| number * 100).unwrap().register("twice").unwrap();
    writeln!(client.stdin.as_ref().unwrap()).unwrap();
    assert_eq!(answers.collect::<Vec<_>>(), ["500", "False", "[1.5]", "True", "True"]);
    assert!(client.wait().unwrap().success());
    spark.stop().unwrap();
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());

    let again = builder().connect().unwrap();
    again.udf(|number: i64| -number).unwrap().register("negated").unwrap();
    let server = again.serve_connect(ConnectOptions::default()).unwrap();
    let client = "import sys; from pyspark.sql import SparkSession as S; \
        print(S.builder.remote(sys.argv[1]).create().sql('select negated(7)').first()[0])";
    assert_eq!(text(&succeed(python(&again).args(["-c", client, &server.url()])).stdout), "-7\n");
}

/// Python, with this Spark's PySpark.
fn python(spark: &Spark) -> Command {
    let utilities = spark.jvm().class("org.apache.spark.api.python.PythonUtils").unwrap();
    let pyspark: String = utilities.call("sparkPythonPath", args![]).unwrap().get().unwrap();
    let home = spark.jvm().class("java.lang.System").unwrap().call("getenv", args!["SPARK_HOME"]).unwrap();
    let mut python = Command::new("python3");
    python.env("SPARK_HOME", home.get::<String>().unwrap());
    python.env("PYTHONPATH", format!("{pyspark}:{}", client_libraries().display()));
    python
}
