//! A program that reads from HDFS, ships packages from there, and writes a Hive table there.

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use serde::{Deserialize, Serialize};
use sparkbridge::{JavaObject, JavaValue, Job, args, batch_to_rows, rows_to_batch};

use crate::{
    harness::*,
    servers::{Cluster, eventually},
    workload::*,
};

const ROWS: i64 = 3000;

/// The cluster's file system, as the session's user.
pub struct Hdfs {
    spark: Spark,
    files: JavaObject,
}

impl Hdfs {
    pub fn of(spark: &Spark) -> Hdfs {
        let settings = spark.jvm().context().unwrap().call("hadoopConfiguration", []).unwrap();
        let files =
            spark.jvm().class("org.apache.hadoop.fs.FileSystem").unwrap().call("get", args![settings]);
        Hdfs { spark: spark.clone(), files: files.unwrap().get().unwrap() }
    }

    fn object(&self, class: &str, text: &str) -> JavaValue {
        let class = self.spark.jvm().class(&format!("org.apache.hadoop.fs.{class}")).unwrap();
        class.construct(args![text]).unwrap().into()
    }

    fn call(&self, method: &str, path: &str, more: impl IntoIterator<Item = JavaValue>) -> JavaValue {
        self.files.call(method, [self.object("Path", path)].into_iter().chain(more)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.call("exists", path, []).get().unwrap()
    }
}

#[derive(Serialize, Deserialize)]
struct Sale {
    shop: String,
    amount: i64,
}

/// Returns the URL of a directory with the data and the packages.
fn upload(hdfs: &Hdfs) -> String {
    let sales: String = (0..ROWS).map(|id| format!("shop {},{id}\n", id % 3)).collect();
    write(path("upload/sales.csv"), format!("shop,amount\n{sales}"));
    write(path("upload/rate 100%.txt"), "3");
    write(path("upload/tools/bin/bonus"), "#!/bin/sh\nprintf 7");
    write(path("packed/fee"), "2");
    succeed(
        Command::new("tar")
            .arg("-czf")
            .arg(path("upload/fees.tar.gz"))
            .arg("-C")
            .arg(path("packed"))
            .arg("fee"),
    );
    let code = include_str!("../host/workers/crates/by_hand.rs");
    write(
        path("same.rs"),
        format!("{code}const VERSION: u32 = 1; fn name() -> String {{ \"same\".into() }}"),
    );
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", "--out-dir"]);
    succeed(rustc.arg(path("upload")).arg(path("same.rs")));

    let url = format!("hdfs:///tmp/{}", application_id(&hdfs.spark));
    hdfs.call(
        "copyFromLocalFile",
        &format!("file:{}", path("upload").display()),
        [hdfs.object("Path", &url)],
    );
    hdfs.call(
        "setPermission",
        &format!("{url}/tools/bin/bonus"),
        [hdfs.object("permission.FsPermission", "755")],
    );
    url
}

fn job(spark: &Spark, url: &str) -> Job {
    assert_fails(spark.job([Package::file(format!("{url}/absent"))]), &[url, "does not exist"]);
    assert_fails(spark.job([Package::file(format!("{url}/tools"))]), &[url, "not a regular file"]);
    assert_fails(spark.job([Package::file("nofs://host/file")]), &["No FileSystem", "nofs"]);
    write(path("local/offset"), "10");
    let packages = [
        Package::file(format!("{url}/rate 100%.txt")),
        Package::directory(format!("{url}/tools/")),
        Package::archive(format!("{url}/fees.tar.gz")),
        Package::library(format!("{url}/libsame.so")),
        // A bare path stays local, whatever Hadoop's default is.
        Package::directory(path("local")),
        Package::file(format!("file:{}", path("local/offset").display())),
    ];
    spark.job(packages).unwrap()
}

fn shipped_number(name: &str) -> FunctionResult<i64> {
    Ok(fs::read_to_string(Task::current()?.job_dir()?.join(name))?.parse()?)
}

/// Each shop's total after a dapply and a gapply that use every package, with the job's directory.
fn totals(sales: &DataFrame) -> DataFrame {
    let priced = sales.dapply("shop string, amount long", |partition| {
        let (rate, offset) = (shipped_number("rate 100%.txt")?, shipped_number("local/offset")?);
        let price = move |Sale { shop, amount }| Sale { shop, amount: amount * rate + offset };
        Ok(partition.map(move |batch| {
            Ok(rows_to_batch(&batch_to_rows(&batch?)?.into_iter().map(price).collect::<Vec<_>>())?)
        }))
    });
    let totals = priced.unwrap().group_by(["shop"]).gapply("_1 string, _2 long, _3 string", |_, group| {
        let directory = Task::current()?.job_dir()?;
        let bonus: i64 = text(&Command::new(directory.join("tools/bin/bonus")).output()?.stdout).parse()?;
        let sales: Vec<Sale> = batch_to_rows(&group)?;
        let sum: i64 = sales.iter().map(|sale| sale.amount).sum();
        let total = sum + bonus - shipped_number("fees/fee")? * shipped_number("offset")?;
        Ok(rows_to_batch(&[(sales[0].shop.clone(), total, directory.display().to_string())])?)
    });
    totals.unwrap().to_df(["shop", "total", "directory"]).unwrap()
}

/// The session needs a warehouse. It is stopped at the end.
pub fn run(spark: Spark, cluster: Cluster, user: &str) {
    let (hdfs, id) = (Hdfs::of(&spark), application_id(&spark));
    let url = upload(&hdfs);
    let containers =
        fs::canonicalize(cluster.path(&format!("containers/usercache/{user}/appcache/{id}"))).unwrap();
    let job = job(&spark, &url);
    let sales = spark
        .read()
        .option("header", true)
        .schema("shop string, amount long")
        .csv(format!("{url}/sales.csv"));
    let totals = totals(&sales.unwrap().repartition(4).unwrap().in_job(&job));
    totals.write().format("hive").option("fileFormat", "orc").save_as_table("totals").unwrap();
    let same = spark.range(0..5).unwrap().apply(&job.library("same").unwrap(), "same").unwrap();
    assert_eq!(same.collect_as::<i64>().unwrap(), [0, 1, 2, 3, 4]);

    let table = spark.table("totals").unwrap();
    let rows: Vec<(String, i64, PathBuf)> = table.collect_as().unwrap();
    let expected = |shop| (shop..ROWS).step_by(3).map(|id| id * 3 + 10).sum::<i64>() + 7 - 2 * 10;
    assert_eq!(
        rows.iter().map(|(shop, total, _)| (shop.clone(), *total)).collect::<BTreeMap<_, _>>(),
        (0..3).map(|shop| (format!("shop {shop}"), expected(shop))).collect()
    );
    assert_eq!(rows.len(), 3);
    let files = table.input_files().unwrap();
    let home = format!("/user/{user}/sparkbridge-warehouses/");
    assert!(
        !files.is_empty() && files.iter().all(|file| file.starts_with("hdfs:") && file.contains(&home)),
        "{files:?}"
    );

    for (_, _, directory) in &rows {
        let inside = directory.strip_prefix(&containers).unwrap_or_else(|_| panic!("{directory:?}"));
        assert!(inside.to_string_lossy().starts_with("container_") && directory.is_dir(), "{directory:?}");
    }
    let bundle = rows[0].2.file_stem().unwrap().to_string_lossy().into_owned();
    let copies = || {
        paths_under(&containers, "")
            .into_iter()
            .filter(|file| file.to_string_lossy().ends_with("_cache"))
            .count()
    };
    let cached = copies();
    drop((job, totals, same));
    eventually("the job's files are gone", || {
        paths_under(&containers, &bundle).is_empty() && copies() < cached
    });

    assert!(hdfs.exists(&format!(".sparkStaging/{id}")));
    spark.stop().unwrap();
    eventually("the containers are gone", || !containers.exists());
    let report = cluster.report(&format!("/ws/v1/cluster/apps/{id}"));
    assert_eq!(
        (report["app"]["finalStatus"].as_str(), report["app"]["user"].as_str()),
        (Some("SUCCEEDED"), Some(user))
    );
    assert_eq!((entries(".".as_ref()), entries(&path("scratch"))), (vec![], vec![]));
}
