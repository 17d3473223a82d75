package org.apache.spark.sql.sparkbridge

import java.lang.reflect.{InvocationHandler, Method, Proxy}
import java.util.concurrent.ConcurrentHashMap

import org.apache.spark.sql.catalyst.catalog.SessionCatalog

/**
 * Each session remembers the files of the tables that it has read, and Spark makes only the session that writes
 * a table forget them. The others would go on giving the old rows, so here they all forget together.
 */
final class RelationCaches {
  private val caches = new ConcurrentHashMap[SessionCatalog, AnyRef]
  private val field = Reflection.field(classOf[SessionCatalog], "tableRelationCache")

  def add(catalog: SessionCatalog): Unit = {
    val own = field.get(catalog)
    val sharing = new InvocationHandler {
      override def invoke(proxy: AnyRef, method: Method, arguments: Array[AnyRef]): AnyRef = {
        if (method.getName.startsWith("invalidate")) caches.values.forEach(cache => Reflection.invoke(method, cache, arguments))
        Reflection.invoke(method, own, arguments)
      }
    }
    caches.put(catalog, own)
    field.set(catalog, Proxy.newProxyInstance(field.getType.getClassLoader, Array(field.getType), sharing))
  }

  def remove(catalog: SessionCatalog): Unit = caches.remove(catalog)
}
