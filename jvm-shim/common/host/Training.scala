package org.apache.spark.sql.sparkbridge

/** A typical run, whose loaded classes become the class-data archive (`launch/archive.rs`). */
object Training {
  def main(arguments: Array[String]): Unit = {
    val scratch = arguments(0)
    val settings = Seq("spark.master=local[2]", s"spark.local.dir=$scratch", "spark.sql.shuffle.partitions=2")
    val submit = settings.flatMap(Seq("--conf", _)) ++ Seq("--class", classOf[Application].getName, "spark-internal")
    val session = Submission.start(submit.toArray, Array("PATH", System.getenv("PATH")), "WARN", "training")
    import session.sql
    session.enter {
      run(sql("select 1"))
      val rows = sql("select id, cast(id % 3 as string) as k, id / 2 as x, current_date() as d from range(100)")
      for (format <- Seq("parquet", "csv", "json")) {
        rows.table.write.format(format).option("header", "true").save(s"$scratch/$format")
        Reads.load(session, false, format, null, Array("header", "true"), Array(s"$scratch/$format")).createTempView(format, true, false)
        run(sql(s"select * from $format where id > 1"))
      }
      val report = sql("select a.k, count(*), avg(b.x) from parquet a join json b using (id) group by 1 order by 2")
      run(report)
      report.show(20, 20)
      report.count()
    }
    session.stop()
    System.exit(0)
  }

  /** There is no Rust side here to take the chunks. */
  private def run(frame: Frame): Unit = {
    frame.schema()
    new Query(frame).collectInto(Discard)
  }

  private object Discard extends Sink {
    override def accept(partition: Int, attempt: Long, chunk: ChunkBuffer): Boolean = true
    override def commit(partition: Int, attempt: Long, firstRow: Long, endRow: Long): Boolean = true
  }
}
