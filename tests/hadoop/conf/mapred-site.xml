<configuration>
  <!-- The defaults suit jobs that take minutes. -->
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>50</value></property>
  <property><name>mapreduce.client.completion.pollinterval</name><value>50</value></property>
  <property><name>mapreduce.task.io.sort.mb</name><value>4</value></property>
</configuration>
