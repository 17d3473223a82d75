package org.apache.spark.sql.sparkbridge

/** Calls the most specific of a method's overloads. */
object Overloads {
  /** `types` are those that the arguments were fitted to. */
  private final class Candidate(val member: Member, val fits: Array[Fit], val types: Array[Class[_]], val arguments: () => Array[AnyRef]) {
    def beats(other: Candidate): Boolean = fits.indices.forall { index =>
      val (ours, theirs) = (fits(index).cost, other.fits(index).cost)
      ours < theirs || (ours == theirs && other.types(index).isAssignableFrom(types(index)))
    }
  }

  /**
   * Tries the arguments as they are, then with Scala's defaults after them, then as varargs.
   * `default` gives the getter of a parameter's default, by position, if there is one.
   */
  def call(title: => String, members: List[Member], receiver: AnyRef, arguments: Array[AnyRef])(
      default: Int => Option[Array[AnyRef] => AnyRef]): AnyRef = {
    def describe(argument: AnyRef) = argument match {
      case null => "null"
      case _: Fits.Items => "list"
      case _: Fits.Entries => "map"
      case other => other.getClass.getSimpleName
    }
    def refuse(problem: String, listed: List[Member]) = throw new RefusedException(
      s"$title${arguments.map(describe).mkString("(", ", ", ")")} $problem: ${listed.map(_.toString).sorted.mkString(", ")}")

    var candidates = members.flatMap(member => if (member.parameters.length == arguments.length) leading(member, arguments)(identity) else None)
    if (candidates.isEmpty) candidates = members.flatMap(withDefaults(_, arguments, default))
    if (candidates.isEmpty) candidates = members.flatMap(withVarargs(_, arguments))
    candidates.filter(candidate => candidates.forall(other => (other eq candidate) || candidate.beats(other))) match {
      case List(best) => best.member.run(receiver, best.arguments())
      case _ if candidates.isEmpty => refuse("fits none of", members)
      case _ => refuse("is ambiguous between", candidates.map(_.member))
    }
  }

  private def leading(member: Member, arguments: Array[AnyRef])(complete: Array[AnyRef] => Array[AnyRef]): Option[Candidate] = {
    val fits = new Array[Fit](arguments.length)
    val allFit = fits.indices.forall { index =>
      fits(index) = Fits.fit(arguments(index), member.generic(index)).orNull
      fits(index) != null
    }
    if (allFit) Some(new Candidate(member, fits, member.parameters, () => complete(fits.map(_.value)))) else None
  }

  private def withDefaults(member: Member, arguments: Array[AnyRef], default: Int => Option[Array[AnyRef] => AnyRef]): Option[Candidate] = {
    val getters = (arguments.length until member.parameters.length).map(default)
    if (getters.isEmpty || getters.contains(None)) None
    else leading(member, arguments)(getters.flatten.foldLeft(_)((earlier, getter) => earlier :+ getter(earlier)))
  }

  private def withVarargs(member: Member, arguments: Array[AnyRef]): Option[Candidate] = {
    val fixed = member.parameters.length - 1
    if (!member.takesVarargs || arguments.length < fixed) None
    else leading(member, arguments.take(fixed) :+ Fits.Items(arguments.drop(fixed).toList))(identity).map { packed =>
      // Each packed argument counts as the whole list does. One more stands for an empty list.
      val count = arguments.length + 1
      val last = member.parameters.last
      val types = Array.tabulate[Class[_]](count)(index => if (index < fixed) member.parameters(index) else Option(last.getComponentType).getOrElse(last))
      new Candidate(member, packed.fits.padTo(count, packed.fits.last), types, packed.arguments)
    }
  }
}
