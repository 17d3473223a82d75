package org.apache.spark.sql.sparkbridge

import java.lang.reflect.{InvocationHandler, Method, Proxy}
import java.util.{Collections, WeakHashMap}

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.catalog.SessionCatalog

/**
 * Each session remembers the files of the tables that it has read, and Spark makes only the session that writes
 * a table forget them. The others would go on giving the old rows, so here they all forget together.
 */
final class RelationCaches {
  private val caches = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap[AnyRef, java.lang.Boolean]))
  private val field = Reflection.field(classOf[SessionCatalog], "tableRelationCache")

  /** A rule is made for every session, whoever starts it, before its first query. */
  def install(extensions: SparkSessionExtensions): Unit = extensions.injectCheckRule { session =>
    add(session.sessionState.catalog)
    _ => ()
  }

  private def add(catalog: SessionCatalog): Unit = synchronized {
    val own = field.get(catalog)
    val sharing = new InvocationHandler {
      override def invoke(proxy: AnyRef, method: Method, arguments: Array[AnyRef]): AnyRef = {
        if (method.getName.startsWith("invalidate")) caches.toArray.foreach(Reflection.invoke(method, _, arguments))
        Reflection.invoke(method, own, arguments)
      }
    }
    if (!Proxy.isProxyClass(own.getClass)) {
      caches.add(own)
      field.set(catalog, Proxy.newProxyInstance(field.getType.getClassLoader, Array(field.getType), sharing))
    }
  }
}
