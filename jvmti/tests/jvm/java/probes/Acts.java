import java.io.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/** Probes that change calls, and probes that have state. */
class Acts extends Powers {
    static class Item {}

    static class Base {
        static String got;
        Base(String text) {
            if (text == null) throw new IllegalArgumentException();
            got = text;
        }
    }

    static class Shop extends Base {
        static int runs;
        Shop(String text) { super(text); }
        Shop(int number) { super(number % 2 == 0 ? "even" : null); }

        String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, CharSequence text, int[] array, Object any) {
            return z + " " + b + " " + c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + text + " " + Arrays.toString(array) + " " + any;
        }
        static int twice(int it) { runs++; return 2 * it; }
        static int down(int it) { while (it > 10) it -= 10; return it; }
        static Item same(Item it) { return it; }
        static void nothing() {}
        static int fails() { throw new IllegalStateException("its own"); }
        static native void outside();
    }

    static class Later { native void outside(); }

    static class Results {
        static boolean z() { return false; }
        static byte b() { return 1; }
        static char c() { return 'a'; }
        static long j() { return 1; }
        static float f() { return 1; }
        static double d() { return 1; }
        static synchronized List<?> list() { try { return new ArrayList<>(); } finally { Shop.runs++; } }
        static String text() { return "own"; }
    }

    static void once(String methods, String wishes, Callable<?> work, Object... changes) {
        int probe = act(methods, wishes, changes);
        call(work);
        remove(probe);
    }

    static void arguments() {
        Callable<?> all = () -> new Shop("").all(false, (byte) 1, 'a', (short) 1, 1, 1, 1, 1, "own", null, "own");
        once("Acts$Shop::all", "", all, null, null, new boolean[] {true}, new byte[] {-2}, new char[] {'z'}, new short[] {-3},
            new int[] {-4}, new long[] {1L << 40}, new float[] {0.5f}, new double[] {-2.25}, one(new StringBuilder("new")),
            one(new int[] {7}), one(null));
        once("Acts$Shop::all", "", all, null, null, null, null, null, null, new int[] {9});
        call(all);
        once("Acts$Shop::down", "tell", () -> Shop.down(1), null, null, new int[] {47});
        once("Acts$Shop::<init>", "tell", () -> new Shop("own") == null ? "" : Base.got, null, null, one("new"));
    }

    static void results() throws Exception {
        String[] names = {"z", "b", "c", "j", "f", "d", "list", "text"};
        Object[] values = {new boolean[] {true}, new byte[] {-2}, new char[] {'z'}, new long[] {1L << 40}, new float[] {0.5f},
            new double[] {-2.25}, one(Arrays.asList(1, 2)), one(null)};
        for (int i = 0; i < names.length; i++) {
            Method method = Results.class.getDeclaredMethod(names[i]);
            once("Acts$Results::" + names[i], "", () -> method.invoke(null), null, values[i]);
        }
        // It returns with a long, an int and an object without a constructor below its result.
        act("Littered::run", "", null, new int[] {8});
        Class<?> littered = craft("Littered", 52, new int[] {0, 0}, new int[0], new int[] {0x09, 0x04, 0xbb, 0, 17, 0x1a, 0xac});
        call(() -> littered.getMethod("run", int.class).invoke(null, 1));
    }

    static void throwing() throws Exception {
        Shop.runs = 0;
        once("Acts$Shop::twice", "tell", () -> Shop.twice(1), new IOException("refused"), null);
        say(Shop.runs);
        // The file would be made by the time that this(…) returns.
        once("java.io.FileOutputStream::<init>(String)", "", () -> new FileOutputStream("made"), new SecurityException("no"), null);
        say(new File("made").exists());
    }

    /** An exception in any of these would leave the JVM broken for good. */
    static void ownWork() throws Exception {
        for (String wishes : new String[] {"", "closed fail"}) {
            ReferenceQueue<Object> queue = new ReferenceQueue<>();
            Reference<Object> reference = new WeakReference<>(new Object(), queue);
            int probe = act("java.lang.ref.ReferenceQueue::enqueue", wishes, new Error(), null);
            System.gc();
            say(queue.remove(20_000) == reference);
            remove(probe);
        }
        heard();
        once("java.time.Month::<clinit>", "", () -> java.time.Month.MAY, new Error(), null);
        once("java.lang.Thread::exit", "", () -> {
            Thread thread = new Thread();
            thread.start();
            thread.join();
            return "";
        }, new Error(), null);
        once("java.sql.DriverManager::<clinit>", "", java.sql.DriverManager::getLoginTimeout, new Error(), null);
        // A thread that runs only the JDK's code can still be working for the application.
        for (String wishes : new String[] {"", "closed"}) {
            once("java.util.concurrent.FutureTask::run", wishes, () -> {
                Thread thread = new Thread(new FutureTask<>(() -> 1));
                thread.setUncaughtExceptionHandler((dead, error) -> say(error));
                thread.start();
                thread.join();
                return "";
            }, new Error("thrown"), null);
        }
    }

    /** The JDK has threads that wake a virtual one after a sleep, and when it can read. */
    static void ownThreads() throws Exception {
        ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        Pipe pipe = Pipe.open();
        Callable<Integer> round = () -> {
            Future<Integer> reader = threads.submit(() -> pipe.source().read(ByteBuffer.allocate(1)));
            threads.submit(() -> { Thread.sleep(100); return 0; }).get();
            pipe.sink().write(ByteBuffer.allocate(1));
            return reader.get();
        };
        round.call();
        act("sun.nio.ch.Poller::polled", "closed fail", null, null);
        act("java.util.concurrent.DelayScheduler::replace", "closed fail", null, null);
        say(round.call() + round.call());
        heard();
        once("java.time.Month::<clinit>", "list", () -> java.time.Month.MAY, null, null);
    }

    static class Hidden { public int run(String text) { return 1; } }
    /** It has a bridge to the run of its superclass. */
    public static class Shown extends Hidden { public int run(int number) { return 2; } }

    static void guards() throws Exception {
        once("Acts$Shown::run", "closed", () -> new Shown().run("text"), new Error("guarded"), null);
        // With the guard and the line it is too long to be compiled.
        int[] padding = new int[7900];
        padding[0] = -1;
        Method big = craft("Big", 52, new int[] {0, 0}, new int[0], padding, new int[] {0x1a, 0xac}).getMethod("run", int.class);
        act("Big::run", "closed", new Error("guarded"), null);
        watch("Big:1", 1);
        try { big.invoke(null, 1); } catch (InvocationTargetException e) { say(e.getCause()); }
        heard();
        // It sees the argument that is really used, though it came later.
        act("Acts$Shop::twice", "", null, null, new int[] {4});
        once("Acts$Shop::twice", "closed tell", () -> Shop.twice(1), null, null);
    }

    static void types() throws Exception {
        Path file = Paths.get(Acts.class.getResource("Acts$Item.class").toURI());
        Constructor<?> foreign = define(Files.readAllBytes(file)).getDeclaredConstructor();
        foreign.setAccessible(true);
        once("Acts$Shop::twice", "", () -> Shop.twice(1), "text", one("text"), new long[] {5}, new int[] {5});
        once("Acts$Shop::twice", "", () -> Shop.twice(1), null, one(null));
        once("Acts$Shop::same", "", () -> Shop.same(null), null, one("text"), one(foreign.newInstance()));
        once("Acts$Shop::nothing", "", () -> { Shop.nothing(); return ""; }, null, one(null));
        once("Acts$Shop::fails", "", Shop::fails, null, new int[] {5});
        once("Acts$Shop::twice", "late", () -> Shop.twice(1), new Error(), null, new int[] {5});
        once("Acts$Shop::twice", "observe", () -> Shop.twice(1), new Error(), new int[] {5}, new int[] {5});
        once("java.util.BitSet::nextClearBit", "", () -> new BitSet().nextClearBit(1), null, new int[] {5}, new int[] {5});
        once("java.util.BitSet::nextClearBit", "unchecked", () -> new BitSet().nextClearBit(1), null, null, new int[] {5});
    }

    static void failures() {
        for (String wishes : new String[] {"fail", "panic", "late fail", "late panic"}) {
            boolean isLate = wishes.startsWith("late");
            once("Acts$Shop::twice", wishes, () -> Shop.twice(1), isLate ? null : new Error(), new int[] {5}, isLate ? null : new int[] {5});
        }
        Shop.runs = 0;
        for (String wishes : new String[] {"closed fail", "closed panic", "closed"}) {
            once("Acts$Shop::twice", wishes, () -> Shop.twice(1), null, null);
        }
        say(Shop.runs);
        call(() -> act("Acts$Shop::*", "closed", null, null));
        // Nothing has loaded these two.
        call(() -> act("java.util.zip.Adler32::updateBytes", "closed", null, null));
        act("Acts$Later::*", "closed", null, null);
        new Later();
    }

    /** The later probe goes around the earlier, and both hold in compiled code. */
    static void layers() {
        int inner = act("Acts$Shop::down", "", null, null, new int[] {47});
        int outer = act("Acts$Shop::down", "tell", null, new int[] {-1}, new int[] {3});
        call(() -> Shop.down(1));
        remove(outer);
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += Shop.down(i);
        say(sum);
        remove(inner);
        act("Cart::lastly", "", null, new int[] {9}, new int[] {5});
        Lined.once("Cart:33", () -> Cart.lastly(0));
    }

    static int nest(int depth) {
        Thread.yield();
        return depth == 0 ? 0 : 1 + nest(depth - 1);
    }

    static void collectAndCall(Runnable call) {
        System.gc();
        for (int i = 0; i < 200; i++) call.run();
    }

    static void state() throws Exception {
        int probe = hold("Acts::nest", "tell act");
        call(() -> nest(2));
        call(() -> nest(-1));
        remove(probe);
        probe = hold("Acts::nest", "tell slow");
        call(() -> nest(2));
        say("after quick and refused calls: " + states());
        remove(probe);

        // An odd number throws in super(…), which loses the exit.
        probe = hold("Acts$Shop::<init>", "act");
        for (int i = 0; i < 10; i++) try { new Shop(i); } catch (IllegalArgumentException expected) {}
        say("lost: " + (states() > 0));
        collectAndCall(() -> new Shop(0));
        say("after a collection: " + states());
        try { new Shop(1); } catch (IllegalArgumentException expected) {}
        remove(probe);
        for (int i = 0; i < 3000 && states() > 0; i++) Thread.sleep(10);
        say("after the removal: " + states());
        call(() -> hold("Acts::nest", "more"));
    }

    static void stateOnVirtualThreads() throws Exception {
        ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        List<Callable<Integer>> tasks = new ArrayList<>();
        // Searches for lost exits meet the calls that are parked meanwhile.
        for (int i = 0; i < 200; i++) tasks.add(i % 100 == 50 ? () -> { System.gc(); return 0; } : () -> nest(4));
        hold("Acts::nest", "tell");
        threads.invokeAll(tasks);
        say(heard().split("\n").length + " " + states());
    }

    static void forged() throws Exception {
        act("Acts$Shop::all", "closed", new Error(), one("text"), new boolean[] {true});
        hold("Acts$Shop::twice", "act");
        watch("Acts$Results:*", 5);
        Results.z();
        new Shop("");
        say(Forger.callAll(bridge()) > 0);
    }
}
