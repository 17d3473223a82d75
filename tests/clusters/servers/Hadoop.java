import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/**
 * HDFS and YARN in one JVM, and a KDC if the settings ask for Kerberos.
 *
 * <p>Its arguments are files of settings. It writes the site files to {@code hadoop/} in the working directory,
 * which must be on the class path, and then the resource manager's web address to {@code ready}.
 */
public class Hadoop {
  private static final Path DIRECTORY = Path.of("").toAbsolutePath();
  private static final Set<Integer> TAKEN = new HashSet<>();

  public static void main(String[] files) {
    try {
      start(read(files));
    } catch (Throwable error) {
      // The servers that did start would keep the JVM alive.
      error.printStackTrace();
      System.exit(1);
    }
  }

  private static void start(Properties settings) throws Exception {
    writeSiteFiles(settings);
    if ("kerberos".equals(settings.getProperty("hadoop.security.authentication"))) startKdc();
    DefaultMetricsSystem.setMiniClusterMode(true);

    NameNode.format(new HdfsConfiguration());
    NameNode.createNameNode(new String[0], new HdfsConfiguration());
    DataNode data = DataNode.createDataNode(new String[0], new HdfsConfiguration());
    FileSystem hdfs = FileSystem.get(new HdfsConfiguration());
    for (String shared : List.of("/tmp", "/tmp/logs", "/user")) {
      FileSystem.mkdirs(hdfs, new org.apache.hadoop.fs.Path(shared), new FsPermission("1777"));
    }

    ResourceManager manager = started(new ResourceManager());
    NodeManager node = started(new NodeManager());
    // It ends the containers, which are in process groups of their own.
    ShutdownHookManager.get().addShutdownHook(node::stop, NodeManager.SHUTDOWN_HOOK_PRIORITY);
    while (!data.isDatanodeFullyStarted() || manager.getResourceScheduler().getNumClusterNodes() == 0) Thread.sleep(100);
    Files.writeString(DIRECTORY.resolve("ready"), settings.getProperty(YarnConfiguration.RM_WEBAPP_ADDRESS));
  }

  private static <T extends Service> T started(T service) {
    service.init(new YarnConfiguration());
    service.start();
    return service;
  }

  private static Properties read(String[] files) throws IOException {
    Properties settings = new Properties();
    for (String file : files) {
      try (var reader = Files.newBufferedReader(Path.of(file))) {
        settings.load(reader);
      }
    }
    Pattern port = Pattern.compile("PORT");
    settings.replaceAll((key, value) ->
        port.matcher((String) value).replaceAll(found -> "" + freePort()).replace("DIRECTORY", DIRECTORY.toString()));
    return settings;
  }

  private static void writeSiteFiles(Properties settings) throws IOException {
    for (String site : List.of("core", "hdfs", "yarn")) {
      Configuration conf = new Configuration(false);
      for (String key : settings.stringPropertyNames()) {
        String home = key.startsWith("dfs.") ? "hdfs" : key.startsWith("yarn.") ? "yarn" : "core";
        if (home.equals(site)) conf.set(key, settings.getProperty(key));
      }
      try (var writer = Files.newBufferedWriter(DIRECTORY.resolve("hadoop/" + site + "-site.xml"))) {
        conf.writeXml(writer);
      }
    }
  }

  /** Leaves krb5.conf, and a keytab for each principal. */
  private static void startKdc() throws Exception {
    SimpleKdcServer kdc = new SimpleKdcServer();
    kdc.setWorkDir(DIRECTORY.toFile());
    kdc.setKdcRealm("SPARKBRIDGE.TEST");
    kdc.setKdcHost("localhost");
    kdc.setAllowUdp(false);
    kdc.setKdcTcpPort(freePort());
    kdc.init();
    kdc.start();
    for (String principal : List.of("hadoop/localhost", "HTTP/localhost", "alice", "bob")) {
      kdc.createPrincipal(principal);
      kdc.exportPrincipal(principal, DIRECTORY.resolve(principal.split("/")[0] + ".keytab").toFile());
    }
  }

  private static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return TAKEN.add(socket.getLocalPort()) ? socket.getLocalPort() : freePort();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
