import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.mapreduce.v2.MiniMRYarnCluster;

/** Starts HDFS and YARN, points the Hadoop home in args[0] at them, and runs until it is killed. */
public class MiniCluster {
  private static final String JVM = "-Xmx400m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  public static void main(String[] args) {
    // The services' threads would keep a cluster that failed to start alive.
    try {
      serve(Path.of(args[0]));
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void serve(Path home) throws Exception {
    Configuration conf = new Configuration();
    MiniDFSCluster hdfs = new MiniDFSCluster.Builder(conf, home.resolve("hdfs").toFile()).build();
    hdfs.waitActive();
    hdfs.getFileSystem().mkdirs(hdfs.getFileSystem().getHomeDirectory());

    conf.set("fs.defaultFS", hdfs.getURI().toString());
    conf.set("yarn.nodemanager.hostname", "localhost");
    conf.set("yarn.resourcemanager.hostname", "localhost");
    conf.set("mapreduce.jobhistory.bind-host", "localhost");
    conf.set("yarn.nodemanager.disk-health-checker.enable", "false");
    conf.set("yarn.app.mapreduce.am.command-opts", JVM);
    conf.set("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "100");
    conf.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "100");
    conf.set("mapreduce.map.java.opts", JVM);
    conf.set("mapreduce.reduce.java.opts", JVM);
    conf.set("mapreduce.map.maxattempts", "2");
    conf.set("mapreduce.reduce.maxattempts", "2");
    MiniMRYarnCluster yarn = new MiniMRYarnCluster("joinscope");
    yarn.init(conf);
    yarn.start();

    // The file that is read last wins, and the cluster's settings hold those of the file that they replace.
    for (String site : new String[] {"core-site.xml", "yarn-site.xml", "mapred-site.xml"}) {
      try (OutputStream out = Files.newOutputStream(home.resolve("etc/hadoop").resolve(site))) {
        yarn.getConfig().writeXml(out);
      }
    }
    Files.createFile(home.resolve("ready"));
    Thread.currentThread().join();
  }
}
