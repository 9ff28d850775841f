import java.net.URI;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

/** Copies or links the JDK's classes, or those in the JAR files that the property `jars` lists. */
public class JdkClasses {
    static native int install(String patterns, String wishes);
    static native void remove(int probe);
    static native String ask(int probe, String what);
    static native String heard();

    static SortedMap<String, Path> all() throws Exception {
        SortedMap<String, Path> all = new TreeMap<>();
        if (System.getProperty("jars") != null) {
            for (String jar : System.getProperty("jars").split(":")) {
                list(FileSystems.newFileSystem(Paths.get(jar), (ClassLoader) null).getPath("/"), 0, all);
            }
            return all;
        }
        Path jar = Paths.get(System.getProperty("java.home"), "lib", "rt.jar");
        boolean hasModules = !Files.exists(jar);
        Path root = hasModules ? FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules")
                               : FileSystems.newFileSystem(jar, (ClassLoader) null).getPath("/");
        list(root, hasModules ? 2 : 0, all);
        return all;
    }

    static void list(Path root, int depth, Map<String, Path> all) throws Exception {
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : (Iterable<Path>) files::iterator) {
                if (!file.toString().endsWith(".class") || file.endsWith("module-info.class")) continue;
                String name = file.subpath(depth, file.getNameCount()).toString();
                all.put(name.substring(0, name.length() - 6).replace('/', '.'), file);
            }
        }
    }

    /** "copy REGEX" writes the class files to the folder classes. "link N WISHES" links every Nth class under a probe. */
    public static void main(String[] args) throws Exception {
        SortedMap<String, Path> all = all();
        if (args[0].equals("copy")) {
            Path folder = Files.createDirectories(Paths.get("classes"));
            for (String name : all.keySet()) {
                if (name.matches(args[1])) Files.write(folder.resolve(name), Files.readAllBytes(all.get(name)));
            }
            return;
        }
        int probe = install("*::*", args[2]), index = 0, linked = 0;
        for (String name : all.keySet()) {
            if (index++ % Integer.parseInt(args[1]) != 0) continue;
            try {
                Class.forName(name, false, ClassLoader.getSystemClassLoader()).getDeclaredConstructors();
                linked++;
            } catch (ClassNotFoundException | NoClassDefFoundError notInThisRun) {
            } catch (LinkageError e) {
                System.out.println("FAILED " + name + ": " + e);
            }
        }
        System.out.println(linked + " " + ask(probe, "sites"));
        System.out.println(ask(probe, "skipped"));
    }
}
