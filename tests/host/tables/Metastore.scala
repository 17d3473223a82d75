import java.net.{InetAddress, ServerSocket, Socket}
import java.util.concurrent.ConcurrentLinkedQueue

import scala.io.StdIn
import scala.util.Try

import org.apache.hadoop.hive.conf.HiveConf
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore
import org.apache.hadoop.hive.metastore.{HiveMetaStore, IHMSHandler, ObjectStore}
import org.apache.thrift.protocol.TBinaryProtocol
import org.apache.thrift.transport.TSocket

/** Hive's metastore on loopback, where its own `main` listens everywhere. It answers each command with its port. */
object Metastore {
  private val conf = new HiveConf
  private val handler = HiveMetaStore.newRetryingHMSHandler(new HiveMetaStore.HMSHandler("test", conf, false), conf)
  private val processor = new ThriftHiveMetastore.Processor[IHMSHandler](handler)
  private val connections = new ConcurrentLinkedQueue[Socket]
  private var listener = listen(0)

  def main(arguments: Array[String]): Unit = {
    Iterator.continually(StdIn.readLine()).takeWhile(_ != null).map(_.split(' ').toList).foreach { command =>
      command match {
        case List("start") => listener = listen(listener.getLocalPort)
        case List("stop") =>
          listener.close()
          connections.forEach(_.close())
        case "set" :: table :: properties => set(table, properties)
        case _ => sys.error(s"unknown command $command")
      }
      println(s"port ${listener.getLocalPort}")
    }
    Runtime.getRuntime.halt(0)
  }

  /** Straight into the store, since this Hive is too old to accept an insert-only table. */
  private def set(name: String, properties: List[String]): Unit = {
    val store = new ObjectStore
    store.setConf(conf)
    val table = store.getTable("default", name)
    properties.map(_.split('=')).foreach(pair => table.putToParameters(pair(0), pair(1)))
    store.alterTable("default", name, table)
  }

  private def listen(port: Int): ServerSocket = {
    val socket = new ServerSocket(port, 50, InetAddress.getByName("127.0.0.1"))
    untilClosed(socket) {
      val connection = socket.accept()
      connections.add(connection)
      val protocol = new TBinaryProtocol(new TSocket(connection))
      untilClosed(connection)(processor.process(protocol, protocol))
    }
    socket
  }

  private def untilClosed(socket: AutoCloseable)(step: => Unit): Unit = {
    val thread = new Thread(() => try while (Try(step).isSuccess) {} finally socket.close())
    thread.setDaemon(true)
    thread.start()
  }
}
