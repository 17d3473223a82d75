<!-- The servers' class path. They share no jar with the Spark under test. -->
<ivy-module version="2.0">
  <info organisation="sparkbridge" module="test-servers"/>
  <dependencies defaultconf="default->master">
    <dependency org="org.apache.hadoop" name="hadoop-client-api" rev="3.5.0"/>
    <dependency org="org.apache.hadoop" name="hadoop-client-runtime" rev="3.5.0"/>
    <dependency org="org.apache.hadoop" name="hadoop-client-minicluster" rev="3.5.0"/>
    <dependency org="commons-logging" name="commons-logging" rev="1.3.5"/>
    <dependency org="org.bouncycastle" name="bcprov-jdk18on" rev="1.82"/>
    <dependency org="org.bouncycastle" name="bcpkix-jdk18on" rev="1.82"/>
    <dependency org="org.bouncycastle" name="bcutil-jdk18on" rev="1.82"/>
    <dependency org="org.slf4j" name="slf4j-reload4j" rev="1.7.36" conf="default->default"/>
    <dependency org="org.apache.kerby" name="kerb-simplekdc" rev="2.0.3" conf="default->default"/>
  </dependencies>
</ivy-module>
