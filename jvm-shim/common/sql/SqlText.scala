package org.apache.spark.sql.sparkbridge

import java.util.Locale

import org.antlr.v4.runtime.{CharStreams, Token}
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer

/** Guards Spark's parser, whose memory grows with the square of the nesting until the session dies. */
object SqlText {
  private val MaxNesting = 256
  private val Opening = Set(SqlBaseLexer.LEFT_PAREN, SqlBaseLexer.LEFT_BRACKET)
  private val Closing = Set(SqlBaseLexer.RIGHT_PAREN, SqlBaseLexer.RIGHT_BRACKET)

  def checked(text: String): String = {
    if (text.count(next => next == '(' || next == '[') > MaxNesting && depths(text).exists(_ > MaxNesting)) {
      throw new RefusedException(s"the SQL nests brackets more than $MaxNesting deep")
    }
    text
  }

  /** Spark's own lexer knows which brackets are inside strings and comments. */
  private def depths(text: String): Iterator[Int] = {
    val lexer = new SqlBaseLexer(CharStreams.fromString(text.toUpperCase(Locale.ROOT)))
    lexer.removeErrorListeners()
    val tokens = Iterator.continually(lexer.nextToken().getType).takeWhile(_ != Token.EOF)
    tokens.scanLeft(0)((depth, token) => if (Opening(token)) depth + 1 else if (Closing(token)) depth - 1 else depth)
  }
}
