<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.farwire</groupId>
    <artifactId>farwire-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>farwire-micrometer</artifactId>
  <description>Publishes a node's counters through Micrometer</description>

  <dependencies>
    <dependency>
      <groupId>io.farwire</groupId>
      <artifactId>farwire-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.18.0</version>
    </dependency>
    <dependency>
      <groupId>io.farwire</groupId>
      <artifactId>testkit</artifactId>
    </dependency>
  </dependencies>
</project>
