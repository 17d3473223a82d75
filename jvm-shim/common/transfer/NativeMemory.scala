package org.apache.spark.sql.sparkbridge

import java.lang.management.ManagementFactory

object NativeMemory {

  /** What Rust may hold by default: half of what the heap leaves of the machine's memory, or the container's. */
  lazy val allowance: Long = {
    val total = ManagementFactory.getOperatingSystemMXBean.asInstanceOf[com.sun.management.OperatingSystemMXBean].getTotalMemorySize
    math.max((total - Runtime.getRuntime.maxMemory) / 2, total / 8)
  }
}
