import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** The application's half of each scenario. The argument names the method to run, here or as `Class.method`. */
public class Hazards {
    static final ThreadGroup GROUP = Thread.currentThread().getThreadGroup();

    public static native void agent(int step, Object argument);

    public static void main(String[] args) throws Exception {
        int dot = args[0].indexOf('.');
        Class<?> owner = dot < 0 ? Hazards.class : Class.forName(args[0].substring(0, dot));
        owner.getDeclaredMethod(args[0].substring(dot + 1)).invoke(null);
        System.out.println("done");
    }

    static void once() {
        agent(0, null);
    }

    static void idle() throws Exception {
        System.out.println("ready");
        System.in.read();
    }

    static List<Thread> start(int count, Runnable body) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            // A thread that is ending has no group to pass on.
            Thread thread = new Thread(GROUP, body);
            thread.setDaemon(true);
            thread.start();
            threads.add(thread);
        }
        return threads;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static Thread startVirtual(Runnable body) throws Exception {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
    }

    static void eightThreads() throws Exception {
        join(start(8, Hazards::once));
    }

    static void eightVirtualThreads() throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            threads.add(startVirtual(Hazards::once));
        }
        join(threads);
    }

    static void twoVirtualThreads() throws Exception {
        startVirtual(() -> agent(0, null)).join();
        startVirtual(() -> agent(1, null)).join();
    }

    /** Three threads hand over 1,000 objects each, amid at least 30 collections. */
    static void storm() throws Exception {
        List<Thread> threads = start(3, () -> {
            for (int i = 1; i <= 1000; i++) {
                agent(0, new Object());
                if (i % 100 == 0) {
                    System.gc();
                }
            }
        });
        for (int i = 0; i < 10; i++) {
            agent(1, null);
        }
        join(threads);
        agent(2, null);
    }

    static void interrupted() {
        Thread.currentThread().interrupt();
        agent(0, null);
        System.out.println("flag: " + Thread.interrupted());
        agent(1, null);
    }

    static byte[] victimBytes() throws Exception {
        return Files.readAllBytes(Paths.get(Hazards.class.getResource("Victim.class").toURI()));
    }

    static class Loader extends ClassLoader {
        Class<?> twin() throws Exception {
            byte[] bytes = victimBytes();
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static Object foreign() throws Exception {
        return new Loader().twin().getConstructor().newInstance();
    }

    static WeakReference<?> lendTwin(int step) throws Exception {
        Class<?> twin = new Loader().twin();
        Class.forName("Victim", true, twin.getClassLoader());
        agent(step, twin);
        return new WeakReference<>(twin);
    }

    static void awaitUnloading(WeakReference<?> twin) {
        while (twin.get() != null) {
            System.gc();
        }
    }

    static void unloading() throws Exception {
        WeakReference<?> watched = lendTwin(0);
        WeakReference<?> pinned = lendTwin(1);
        awaitUnloading(watched);
        System.gc();
        agent(2, null);
        awaitUnloading(pinned);
    }

    static void redefining() throws Exception {
        System.out.println(Victim.whileRunning(victimBytes()) + " then " + Victim.answer());
        agent(1, victimBytes());
    }

    static void fields() {
        Victim victim = new Victim();
        agent(0, victim);
        System.out.println(victim.text);
    }

    static void twin() throws Exception {
        agent(0, foreign());
    }

    static Victim same(Victim victim) {
        return victim;
    }

    static void frames() throws Exception {
        twin();
        Victim own = new Victim();
        System.out.println("unchanged: " + (same(own) == own));
    }

    static long number() {
        return 7;
    }

    static void unwinding() {
        once();
        System.out.println(number());
    }

    /** The threads leave their allocation buffers half used, and the JVM fills the rest. */
    static void strays() throws Exception {
        join(start(4, () -> new Victim()));
        agent(0, victimBytes());
    }

    static void bootClasses() throws Exception {
        Class.forName("Victim", false, Hazards.class.getClassLoader());
        Class.forName("java.util.zip.Adler32");
        once();
        try {
            Class.forName("Victim");
        } catch (VerifyError refused) {
            System.out.println("VerifyError");
        }
    }

    static void names() {
        Thread thread = new Thread("a\0b\ud83d\ude00c\ud800d");
        agent(0, thread);
        System.out.println("back: " + thread.getName().equals("\0\ud83e\udd80"));
    }

    static void constructing() throws Exception {
        foreign();
        new Thread(new ThreadGroup(new String(new char[] {'g'})), "unstarted");
        if (!System.getProperty("java.specification.version").matches("1.8|11|17")) {
            startVirtual(Thread::yield).join();
        }
    }

    static void throwing() throws Exception {
        join(start(1, () -> System.out.println(Victim.answer())));
        try {
            throw new IllegalStateException("the application's own");
        } catch (IllegalStateException own) {
            System.out.println(own.getMessage());
        }
    }

    static void counted(Thread other) throws InterruptedException {
        if (other != null) {
            other.start();
            other.join();
        }
    }

    static void muting() throws Exception {
        Class.forName("Victim");
        Thread other = new Thread(() -> {
            try {
                counted(null);
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
        });
        agent(0, null);
        for (int i = 0; i < 3; i++) {
            counted(null);
        }
        agent(1, null);
        agent(2, null);
        agent(2, other);
        agent(3, null);
    }

    static void exhaustion() throws Exception {
        byte[] bytes = victimBytes();
        List<Object> hoard = new ArrayList<>();
        try {
            while (true) {
                hoard.add(new long[bytes.length * 100]);
            }
        } catch (OutOfMemoryError full) {
            hoard.clear();
        }
        try {
            while (true) {
                hoard.add(new Loader().twin());
            }
        } catch (OutOfMemoryError full) {
            hoard.clear();
            System.gc();
            System.out.println(full.getMessage());
        }
        once();
    }

    static void descend() {
        try {
            descend();
        } catch (StackOverflowError bottom) {
            agent(0, null);
        }
    }

    static void stackEnd() throws Exception {
        Thread thread = new Thread(null, Hazards::descend, "deep", 512 * 1024);
        thread.start();
        thread.join();
    }

    static void throwAndCatch(AtomicInteger caught) {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException own) {
            caught.incrementAndGet();
        }
    }

    static void failing() throws Exception {
        AtomicInteger caught = new AtomicInteger();
        join(start(12, () -> {
            for (int i = 0; i < 100; i++) {
                throwAndCatch(caught);
            }
            agent(0, caught);
            System.gc();
        }));
        once();
        System.out.println("caught " + caught);
    }

    static void meddling() throws Exception {
        Blocker.run();
    }

    static void returning() throws Exception {
        AtomicInteger caught = new AtomicInteger();
        start(2, () -> {
            while (true) {
                throwAndCatch(caught);
                if (caught.get() % 50 == 0) {
                    System.gc();
                }
            }
        });
        while (caught.get() < 100) {
            Thread.sleep(1);
        }
    }

    static void exiting() throws Exception {
        returning();
        System.exit(7);
    }
}
