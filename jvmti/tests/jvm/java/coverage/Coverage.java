import java.io.DataInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.BooleanSupplier;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;

/** Runs the agent's checks that are named as arguments, and has what the fixtures share. */
public class Coverage {
    static native void check(String name);

    public static void main(String[] names) {
        for (String name : names) {
            try {
                check(name);
                System.out.println("done " + name + ".");
            } catch (Throwable failure) {
                System.out.println("FAILED " + name + ": " + failure);
            }
        }
    }

    static byte[] bytes(String className) throws Exception {
        try (InputStream in = Coverage.class.getResourceAsStream(className + ".class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        }
    }

    /** A loader that has its own copy of each class of this program. */
    static ClassLoader newLoader() {
        URL classes = Coverage.class.getProtectionDomain().getCodeSource().getLocation();
        return new URLClassLoader(new URL[] {classes}, null);
    }

    /** The caller's line of a stack trace. */
    static String here() {
        return new Throwable().getStackTrace()[1].toString();
    }

    static void writeJar(String path, String entry) throws Exception {
        try (JarOutputStream jar = new JarOutputStream(new FileOutputStream(path))) {
            jar.putNextEntry(new JarEntry(entry));
        }
    }

    static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            count += bean.getCollectionCount();
        }
        return count;
    }

    static Thread start(ThreadGroup group, String name, Runnable body) {
        Thread thread = new Thread(group, body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Thread startVirtual(String name, Runnable body) throws Exception {
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        type.getMethod("name", String.class).invoke(builder, name);
        return (Thread) type.getMethod("start", Runnable.class).invoke(builder, body);
    }

    static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(1);
        }
    }
}
