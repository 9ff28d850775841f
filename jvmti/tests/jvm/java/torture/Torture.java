import java.lang.reflect.Array;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;

/**
 * Repeats work whose result is known, while the agent interferes. Its one argument is a list:
 * milliseconds, the ending, and any of `wait`, `hook`, `churn`, `virtual`, `unload` and `full`.
 */
public class Torture {
    static final Object LOCK = new Object();
    static final byte[] PLUGIN = read("Torture$Plugin");
    static final IntUnaryOperator SUBJECT = define(optimise(read("Torture$Subject")));
    static final Torture SCRATCH = new Torture();
    static final RuntimeException STOP = new RuntimeException("stop");
    static final Object[] THINGS = {
        LOCK, SCRATCH, STOP, SUBJECT, "text", new long[3], new String[] {"a"}, Torture.class, int.class,
        Thread.currentThread().getThreadGroup(), SUBJECT.getClass().getClassLoader(), new Thread("unstarted"),
    };
    static final Object FIELD = Plugin.class.getDeclaredFields()[0], METHOD = Plugin.class.getDeclaredMethods()[0];
    static final AtomicLong WRONG = new AtomicLong();
    static volatile IntUnaryOperator plugin = define(PLUGIN);
    static volatile Thread victim;
    static volatile boolean isOver, hasPrinted;
    static volatile Object sink;
    static Object[] chain;

    String text;
    long wide;

    /** Only the agent loads this. */
    static class Late { }

    /** Defined again and again, by loaders that are then dropped. */
    public static class Plugin implements IntUnaryOperator {
        static Object version;

        /** For the agent: it needs no other class, and never yields. */
        int doubled(int number) {
            return 2 * number;
        }

        public int applyAsInt(int depth) {
            version = "version";
            if (depth > 0) return applyAsInt(depth - 1) + 2;
            Thread.yield();
            return 0;
        }
    }

    /** Methods that the agent may leave early or repeat. */
    public static class Subject implements IntUnaryOperator {
        /** `length` gets the slot of `numbers`. */
        static int reuse(long[] numbers) {
            int length = numbers.length + 0x7234;
            return length;
        }

        /** The cast is removed. */
        static int narrow() {
            Object value = "text";
            return ((String) value).length();
        }

        static String constant(Object ignored) {
            ignored = "con";
            return ignored.toString().concat("stant");
        }

        public int applyAsInt(int length) {
            return reuse(new long[length]) - 0x7234 + narrow() + constant(this).length();
        }
    }

    static class Loader extends ClassLoader {
        // A stated limit: with one lock for a whole loader, handlers that load classes deadlock.
        static {
            registerAsParallelCapable();
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    interface Work {
        void run() throws Exception;
    }

    static native void poke();

    static int twice(String text) {
        return text.length() * 2;
    }

    static void thrower(int depth) {
        if (depth == 0) throw new IllegalStateException();
        try {
            thrower(depth - 1);
        } finally {
            sink = null;
        }
    }

    static byte[] read(String name) {
        try {
            return Files.readAllBytes(Paths.get(System.getProperty("java.class.path"), name + ".class"));
        } catch (Exception error) {
            throw new AssertionError(error);
        }
    }

    /** Does what a bytecode optimiser would. */
    static byte[] optimise(byte[] bytes) {
        String code = new String(bytes, java.nio.charset.StandardCharsets.ISO_8859_1)
            .replaceFirst("\\x3c\\x1b\\xac", "\u003b\u001a\u00ac")
            .replaceFirst("(?s)(\\x4b\\x2a)\\xc0..", "$1\0\0\0");
        return code.getBytes(java.nio.charset.StandardCharsets.ISO_8859_1);
    }

    static IntUnaryOperator define(byte[] bytes) {
        try {
            return (IntUnaryOperator) new Loader().define(bytes).getConstructor().newInstance();
        } catch (Exception error) {
            throw new AssertionError(error);
        }
    }

    static void expect(long expected, long found) {
        if (expected != found) WRONG.incrementAndGet();
    }

    static void step() throws Exception {
        Torture work = new Torture();
        work.wide += SUBJECT.applyAsInt(3);
        try {
            thrower(2);
        } catch (IllegalStateException expected) {
            work.wide++;
        }
        poke();
        synchronized (LOCK) {
            LOCK.wait(1);
        }
        LockSupport.parkNanos(1000);
        sink = Array.newInstance(Torture.class, 2, 50);
        expect(16 + 10, work.wide + plugin.applyAsInt(5));
    }

    static Thread start(boolean isVirtual, Work work) throws Exception {
        Runnable body = () -> {
            try {
                work.run();
            } catch (Throwable error) {
                WRONG.incrementAndGet();
                error.printStackTrace();
            }
        };
        if (isVirtual) return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        Thread thread = new Thread(body);
        thread.start();
        return thread;
    }

    /** Is interrupted and stopped, so it runs only code that cannot mind. */
    static void suffer() {
        while (!isOver) {
            try {
                while (!isOver) {
                    try {
                        victim = Thread.currentThread();
                        poke();
                        thrower(1);
                    } catch (IllegalStateException expected) {
                        Thread.sleep(1);
                    }
                }
            } catch (Throwable stopped) {
                sink = stopped;
            }
        }
    }

    static void fillHeap() {
        for (int size = 1 << 16; size > 100; size /= 16) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = chain;
                    chain = link;
                }
            } catch (OutOfMemoryError expected) { }
        }
        for (int i = 0; i < 20; i++) {
            poke();
            LockSupport.parkNanos(1_000_000);
        }
        // The agent may be holding a link, which must not keep the rest.
        while (chain != null) {
            Object[] link = chain;
            chain = (Object[]) link[0];
            link[0] = null;
        }
        // For a while it may be holding them all.
        while (true) {
            try {
                sink = new byte[16][1 << 20];
                sink = null;
                return;
            } catch (OutOfMemoryError held) { }
        }
    }

    public static void main(String[] args) throws Exception {
        List<String> words = java.util.Arrays.asList(args[0].split(","));
        if (words.contains("wait")) {
            System.out.println("ready");
            System.in.read();
        }
        if (words.contains("hook")) Runtime.getRuntime().addShutdownHook(new Thread(Torture::poke));
        step();
        // A stop must not find the victim initialising a class that others need.
        Thread.sleep(1);
        List<Work> works = new ArrayList<>();
        works.add(Torture::step);
        works.add(Torture::step);
        if (words.contains("churn")) works.add(() -> start(false, Torture::poke).join());
        if (words.contains("virtual")) works.add(() -> {
            Thread first = start(true, Torture::step);
            start(true, Torture::step).join();
            first.join();
        });
        if (words.contains("unload")) works.add(() -> {
            for (int i = 0; i < 20; i++) expect(4, (plugin = define(PLUGIN)).applyAsInt(2));
            System.gc();
            Thread.sleep(30);
        });
        Thread sufferer = new Thread(Torture::suffer, "victim");
        sufferer.setUncaughtExceptionHandler((thread, stop) -> { });
        sufferer.setDaemon(true);
        sufferer.start();
        List<Thread> threads = new ArrayList<>();
        for (Work work : works) threads.add(start(false, () -> {
            do work.run(); while (!isOver);
        }));
        System.out.println("at work");
        Thread.sleep(Long.parseLong(words.get(0)));
        isOver = true;
        for (Thread thread : threads) thread.join();
        if (words.contains("full")) fillHeap();
        System.out.println("wrong: " + WRONG + ", last: " + SUBJECT.applyAsInt(30));
        hasPrinted = true;
        Thread.sleep(10);
        switch (words.get(1)) {
            case "exit": System.exit(0);
            case "halt": Runtime.getRuntime().halt(0);
            default:
        }
    }
}
