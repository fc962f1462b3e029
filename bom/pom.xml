<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose versions of Netty, gRPC and JUnit would reach every project that imports it. -->
  <groupId>io.farwire</groupId>
  <artifactId>farwire-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <description>The bill of materials, which keeps every Farwire jar at one version</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.farwire</groupId>
        <artifactId>farwire-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.farwire</groupId>
        <artifactId>farwire-verbs</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.farwire</groupId>
        <artifactId>farwire-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.farwire</groupId>
        <artifactId>farwire-nio</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.farwire</groupId>
        <artifactId>farwire-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.farwire</groupId>
        <artifactId>farwire-cli</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.1.4</version>
      </plugin>
      <!-- So that 'mvn spotless:check' finds the same version in every module. -->
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.10.4</version>
      </plugin>
    </plugins>
  </build>
</project>
