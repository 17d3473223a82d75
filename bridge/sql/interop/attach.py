"""Runs a script with PySpark attached to the session of the program that started it.

The arguments are the session's key, the script's extra modules, the script, and the script's own.
"""

from __future__ import annotations

import os
import runpy
import sys
from typing import Any

from pyspark import SparkContext
from pyspark.sql import SparkSession


def attach(key: str, modules: list[str]) -> None:
    """Makes each context and session that the script asks for wrap the existing ones."""
    start_context, start_session = SparkContext._do_init, SparkSession.__init__

    def existing_session(context: Any) -> Any:
        return context._jvm.org.apache.spark.sql.sparkbridge.PythonGuest.session(key)

    def existing_context(context: Any, _settings: Any) -> Any:
        return context._jvm.JavaSparkContext(existing_session(context).sparkContext())

    def start_context_with_modules(context: Any, *arguments: Any, **named: Any) -> None:
        start_context(context, *arguments, **named)
        for module in modules:
            context.addPyFile(module)

    # The parameters' names are PySpark's.
    def wrap_session(session: Any, sparkContext: Any, jsparkSession: Any = None, options: Any = None) -> None:
        start_session(session, sparkContext, jsparkSession or existing_session(sparkContext), options or {})

    SparkContext._initialize_context = existing_context
    SparkContext._do_init = start_context_with_modules
    SparkSession.__init__ = wrap_session


def main(key: str, module_list: str, script: str, *arguments: str) -> None:
    modules = [os.path.abspath(module) for module in module_list.split(os.pathsep) if module]
    attach(key, modules)
    importable = [os.path.dirname(module) if module.endswith(".py") else module for module in modules]
    sys.path[:1] = [os.path.dirname(os.path.abspath(script)), *importable]
    sys.argv = [script, *arguments]
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
