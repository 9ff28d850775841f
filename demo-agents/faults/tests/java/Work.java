import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;

/** What the scenarios are made of. */
public class Work {
    static volatile Object sink;
    private static String template;

    interface Task {
        void run() throws Exception;
    }

    /** The agents are told to find and to track instances of this class. */
    public static class Kept {}

    /** Copied under other names. It puts a frame of the copy on the stack. */
    public static class Template implements Executor {
        public Object held;

        public void execute(Runnable task) {
            task.run();
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** An instance of a new class, in a loader of its own. */
    static Executor define(String name) throws Exception {
        if (template == null) {
            byte[] file = Files.readAllBytes(Paths.get(Work.class.getResource("Work$Template.class").toURI()));
            template = new String(file, "ISO-8859-1");
        }
        byte[] copy = template.replace(constant("Work$Template"), constant(name)).getBytes("ISO-8859-1");
        return (Executor) new Loader().define(copy).getConstructor().newInstance();
    }

    private static String constant(String text) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString("ISO-8859-1");
    }

    static Runnable unchecked(Task task) {
        return () -> {
            try {
                task.run();
            } catch (Exception failure) {
                throw new IllegalStateException(failure);
            }
        };
    }

    static Thread daemon(String name, Task task) {
        Thread thread = new Thread(null, unchecked(task), name, 256 << 10);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void forever(String name, Task task) {
        daemon(name, () -> {
            while (true) {
                task.run();
                Thread.sleep(1);
            }
        });
    }

    /** Allocates, blocks and takes time, so that each profiler event samples the caller. */
    static void beSampled() throws Exception {
        for (int i = 0; i < 4; i++) sink = new long[1 << 17];
        Object monitor = new Object();
        Thread caller = Thread.currentThread();
        CountDownLatch held = new CountDownLatch(1);
        daemon("holder", () -> {
            synchronized (monitor) {
                held.countDown();
                while (caller.getState() != Thread.State.BLOCKED) Thread.sleep(1);
                // Many short sleeps, because one long one could pass while the process is stalled.
                for (int i = 0; i < 30; i++) Thread.sleep(10);
            }
        });
        held.await();
        synchronized (monitor) {
            sink = null;
        }
    }
}
