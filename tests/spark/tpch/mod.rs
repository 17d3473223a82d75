//! TPC-H, against PySpark.
