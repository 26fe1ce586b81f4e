<!-- What the app's tests run on. `make test-tools` copies it to build/robolectric. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.leafmobile</groupId>
  <artifactId>android-tests</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
    </dependency>
    <dependency>
      <groupId>org.robolectric</groupId>
      <artifactId>robolectric</artifactId>
      <version>4.18.1</version>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>dependency:copy-dependencies dependency:copy</defaultGoal>
    <directory>${project.basedir}/../../build/robolectric</directory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <!-- Android 8.0 and 15, in the builds that this Robolectric asks for. -->
          <artifactItems>
            <artifactItem>
              <groupId>org.robolectric</groupId>
              <artifactId>android-all-instrumented</artifactId>
              <version>8.0.0_r4-robolectric-r1-i7</version>
              <outputDirectory>${project.build.directory}/platforms</outputDirectory>
            </artifactItem>
            <artifactItem>
              <groupId>org.robolectric</groupId>
              <artifactId>android-all-instrumented</artifactId>
              <version>15-robolectric-14663667-2-i7</version>
              <outputDirectory>${project.build.directory}/platforms</outputDirectory>
            </artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
