"""What a YTsaurus cluster's machines would run, as processes on loopback."""

import os
import re
import shutil
import signal
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path

SPYT = Path(find_spec("spyt").origin).parent
QUICK = "-XX:TieredStopAtLevel=1 -XX:-UsePerfData"
PACKAGES = "java.lang java.lang.invoke java.io java.net java.nio java.util java.util.concurrent sun.nio.ch"
processes = []


def spawn(command, folder, environment):
    kept = {name: os.environ[name] for name in ["PATH", "SPARK_HOME"]}
    environment = {**kept, "SPARK_LOCAL_IP": "127.0.0.1", "JAVA_TOOL_OPTIONS": QUICK, **environment}
    with open(folder / "output", "w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        processes.append(subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams))
    return processes[-1]


def stop(chosen):
    for process in chosen:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run_job(task, vault, sandbox, files):
    """Runs the task's own command. A release on the cluster would bring the script that unpacks Spark and SPYT."""
    conf = shutil.copytree(SPYT / "conf", sandbox / "spyt-package/conf")
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in PACKAGES.split()]
    (conf / "java-opts").write_text(" ".join([f"-javaagent:{next(SPYT.glob('jars/common/*patch-agent*'))}", *opens]))
    for name in ["jars", "bin"]:
        (conf.parent / name).symlink_to(SPYT / name)
    (sandbox / "spark").symlink_to(os.environ["SPARK_HOME"])
    (sandbox / "setup-spyt-env.sh").symlink_to(shutil.which("true"))
    for path in task["file_paths"]:
        if name := getattr(path, "attributes", {}).get("file_name"):
            (sandbox / name).write_bytes(files[str(path)])
    environment = {name: value.replace("$(SandboxPath)", str(sandbox)) for name, value in task["environment"].items()}
    environment |= {f"YT_SECURE_VAULT_{name}": value for name, value in vault.items()}
    environment |= {"HOME": str(sandbox), "YT_SPARK_LOCAL_DIRS": str(sandbox), "HOSTNAME": "127.0.0.1"}
    return spawn(["bash", "-c", task["command"]], sandbox, environment | {"YT_TASK_JOB_INDEX": "0"})


def start_standalone(root):
    """A master and a worker with SPYT's patches, as spark-launch-yt's jobs run. Returns the master's address."""

    def start(role, arguments, awaited):
        folder = root / role
        folder.mkdir()
        command = [f"{os.environ['SPARK_HOME']}/bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}"]
        command += ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0", "--properties-file", settings]
        options = f"{agent} --add-opens=java.base/java.lang=ALL-UNNAMED -Dlog4j2.configurationFile={logging}"
        environment = {"SPARK_CONF_DIR": str(SPYT / "conf"), "SPARK_LOCAL_DIRS": str(folder)}
        process = spawn(command + arguments, folder, environment | {"SPARK_DAEMON_JAVA_OPTS": options})
        while not (found := re.search(awaited, (folder / "output").read_text())):
            assert process.poll() is None, (folder / "output").read_text()
            time.sleep(0.1)
        return found[1]

    agent = f"-javaagent:{next(SPYT.glob('jars/common/*patch-agent*'))}"
    settings, logging = root / "daemons.conf", "classpath:org/apache/spark/log4j2-defaults.properties"
    settings.write_text("spark.master.rest.enabled false\nspark.metrics.conf /dev/null\n")
    master = start("Master", [], r"Starting Spark master at spark://(\S+)\n")
    start("Worker", ["--cores", "1", "--memory", "1g", "--work-dir", "work", f"spark://{master}"], "(registered)")
    return master
