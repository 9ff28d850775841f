import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.IntUnaryOperator;

/** For args[0] milliseconds, does all that is hard on a stack walker at once. Then it exits in the middle. */
public class Storm {
    static volatile Object sink;

    static int touch(int i) { sink = new int[i & 63]; return i; }

    static class Changed {
        static int work(int n) { return n == 0 ? touch(n) : work(n - 1) + 1; }
    }

    /** A class that is loaded later undoes what was compiled on the belief that there is one kind. */
    public static class Guest implements Runnable {
        static class Base { int step(int i) { return i; } }
        static class Late extends Base { int step(int i) { return -i; } }

        static int loop(Base base, int depth) {
            if (depth == 0) return base.step(1);
            if (depth < 0) return new Late().step(Storm.note(depth));
            int sum = base.step(depth);
            return sum + loop(base, depth == 1000 ? -1 : depth - 1);
        }

        public void run() {
            for (int i = 0; i < 3_000; i++) sink(loop(new Base(), 10));
            for (int i = 0; i < 40; i++) sink(loop(new Base(), 1003));
        }

        static void sink(int i) { Storm.note(i); }
    }

    public static int note(int i) { return touch(i); }

    static void visit() throws Exception {
        ClassLoader loader = new ClassLoader() {
            @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (!name.startsWith("Storm$Guest")) return super.loadClass(name, resolve);
                try {
                    byte[] bytes = Files.readAllBytes(Paths.get(Storm.class.getResource(name + ".class").toURI()));
                    return defineClass(name, bytes, 0, bytes.length);
                } catch (Exception e) {
                    throw new ClassNotFoundException(name, e);
                }
            }
        };
        ((Runnable) loader.loadClass("Storm$Guest").getConstructor().newInstance()).run();
        System.gc();
    }

    static int dive(int depth) { return dive(depth + 1) + depth; }

    static void overflow() {
        try { dive(0); } catch (StackOverflowError expected) { touch(0); }
    }

    static void indirect() throws Throwable {
        Method method = Storm.class.getMethod("note", int.class);
        MethodHandle handle = MethodHandles.lookup().unreflect(method);
        for (int i = 0; i < 1000; i++) {
            int sum = (int) handle.invokeExact(i) + (Integer) method.invoke(null, i);
            try { Objects.requireNonNull(i % 50 == 0 ? null : handle); } catch (NullPointerException expected) { touch(sum); }
        }
    }

    static int yielding(int depth) {
        if (depth > 0) return yielding(depth - 1) + touch(depth);
        for (int i = 0; i < 100; i++) touch(i);
        Thread.yield();
        return 0;
    }

    static void churn(ThreadFactory threads) throws Exception {
        Thread thread = threads.newThread(() -> yielding(20));
        thread.start();
        thread.join();
    }

    interface Task { void run() throws Throwable; }

    static void forever(Task task) {
        new Thread(null, () -> {
            try {
                while (true) task.run();
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(3);
            }
        }, "storm", 256 << 10).start();
    }

    /** From JDK 24 its frames are still in the heap when the wait is reported. */
    static synchronized void waitBriefly() {
        try { Storm.class.wait(1); } catch (InterruptedException e) { throw new AssertionError(e); }
    }

    public static void main(String[] args) throws Exception {
        forever(() -> { visit(); Thread.sleep(20); });
        forever(() -> Changed.work(600));
        forever(Storm::overflow);
        forever(Storm::indirect);
        forever(() -> churn(Thread::new));
        if (Arrays.toString(Thread.class.getMethods()).contains("ofVirtual")) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            ThreadFactory virtual = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
            forever(() -> churn(virtual));
            forever(() -> {
                Thread waiter = virtual.newThread(Storm::waitBriefly);
                waiter.start();
                waiter.join();
            });
        }
        Thread.sleep(Long.parseLong(args[0]));
        System.exit(0);
    }
}
