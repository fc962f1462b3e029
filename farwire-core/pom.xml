<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.farwire</groupId>
    <artifactId>farwire-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>farwire-core</artifactId>
  <description>Messages, requests and remote memory over RDMA, shared memory and TCP</description>

  <dependencies>
    <dependency>
      <groupId>io.farwire</groupId>
      <artifactId>farwire-verbs</artifactId>
    </dependency>
    <dependency>
      <groupId>io.farwire</groupId>
      <artifactId>testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
