import java.io.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;

/** Makes slow and stuck calls. It obeys a command on each line of its input, and then says that it has. */
public class Desk {
    static final Semaphore stuck = new Semaphore(0), freed = new Semaphore(0);
    static final List<Thread> threads = new ArrayList<>();

    /** A negative time lasts until the command `free`. */
    static void pause(long millis) {
        try {
            if (millis > 0) Thread.sleep(millis);
            if (millis < 0) { stuck.release(); freed.acquire(); }
        } catch (InterruptedException e) { throw new AssertionError(e); }
    }

    public interface Statement { void execute(long millis); }

    static class Base implements Statement {
        private final String sql;
        Base(String sql) { this.sql = sql; }
        public void execute(long millis) { executeInternal(millis, true); }
        void executeInternal(long millis, boolean commits) { pause(millis); }
    }

    static class Driver extends Base {
        Driver(String sql) { super(sql); }
        @Override public void execute(long millis) { super.execute(millis); }
    }

    static class Pooled implements Statement {
        private final Statement delegate;
        Pooled(Statement driver) {
            delegate = (Statement) Proxy.newProxyInstance(Desk.class.getClassLoader(),
                new Class<?>[] {Statement.class}, (proxy, method, arguments) -> method.invoke(driver, arguments));
        }
        public void execute(long millis) { delegate.execute(millis); }
    }

    static class Request {
        final String uri;
        final Request parent = null;
        final byte[] buffer = "GET /cart HTTP".getBytes();
        final int start = 4, end = 9;
        Request(String uri) { this.uri = uri; }
        @Override public String toString() { Runtime.getRuntime().halt(3); return null; }
    }

    static void handle(Request request, Statement statement, long millis) { statement.execute(millis); }

    static void query(String sql, long millis) { pause(millis); }

    enum Size { LARGE { }; final String name = "not this one"; }

    static void take(Object... each) { for (Object it : each) takeOne(it); }
    static void takeOne(Object it) { }

    static int bodies;
    static void leaf(String why, long millis) { bodies++; if (millis != 0) pause(millis); }

    // Frames of four sizes, for steps that are finer than a recursion's.
    static void step3() { long a, b, c, d, e, f = 0; leaf("deep", 0); }
    static void step2() { long a, b, c, d = 0; leaf("deep", 0); }
    static void step1() { long a, b = 0; leaf("deep", 0); }
    static void step0() { leaf("deep", 0); }

    /** The first call that has room to begin has none to report its exit. */
    static void overflow() {
        try { overflow(); } catch (StackOverflowError full) { }
        try { if (bodies == 0) step3(); } catch (StackOverflowError full) { }
        try { if (bodies == 0) step2(); } catch (StackOverflowError full) { }
        try { if (bodies == 0) step1(); } catch (StackOverflowError full) { }
        try { if (bodies == 0) step0(); } catch (StackOverflowError full) { }
    }

    /** Returns when it has stuck. */
    static void stick(String name, Runnable body) throws Exception {
        Thread thread = new Thread(null, body, name, 256 << 10);
        if (name.isEmpty()) {
            thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        } else {
            thread.setDaemon(true);
            thread.start();
        }
        threads.add(thread);
        stuck.acquire();
    }

    static void obey(String command) throws Exception {
        switch (command) {
            case "culprits":
                for (int i = 0; i < 3000; i++) query("ordinary", 0);
                for (int i = 0; i < 5; i++) query("culprit " + i, 40);
                for (int i = 0; i < 3000; i++) query("ordinary", 0);
                break;
            case "request":
                new Pooled(new Driver("quick")).execute(0);
                handle(new Request("/cart"), new Pooled(new Driver("SELECT\n1")), 510);
                break;
            case "values":
                take(7, 2.5f, -1 / 0f, 1 / 0d, 'c', true, Size.LARGE, new StringBuilder("caf\u00e9"), new StringBuffer("\u20ac2345678"),
                    "1234567\ud83d\ude00".toCharArray(), "1234567\u00e9".getBytes("UTF-8"), new byte[] {-1, 0}, new int[1], "123456789");
                break;
            case "quotes":
                Thread.currentThread().setName("a\": b\\n");
                take('\'', '\\');
                break;
            case "platform":
            case "virtual":
                Statement statement = new Pooled(new Driver(command));
                statement.execute(0);
                stick(command.equals("virtual") ? "" : command, () -> handle(new Request("/stuck"), statement, -1));
                break;
            case "hot":
                stick("hot", () -> { for (int i = 0; i <= 20_000; i++) query("hot", i < 20_000 ? 0 : -1); });
                break;
            case "crowd":
                // The first makes the method hot, and the others follow it at once on its carrier.
                Semaphore start = new Semaphore(0);
                for (int i = 1; i < 150; i++) stick("", () -> { stuck.release(); start.acquireUninterruptibly(); query("crowd", -1); });
                stick("", () -> { for (int i = 0; i < 2000; i++) query("hot", 0); start.release(149); query("crowd", -1); });
                stuck.acquire(149);
                break;
            case "lose":
                leaf("links the probe", 0);
                stick("idle", () -> { bodies = 0; overflow(); pause(-1); });
                stick("again", () -> { bodies = 0; overflow(); leaf("stuck", -1); });
                break;
            case "spin":
                stick("busy", () -> {
                    bodies = 0;
                    overflow();
                    pause(20);
                    leaf("quick", 0);
                    stuck.release();
                    for (;;) leaf("quick", 0);
                });
                break;
            case "free":
                freed.release(threads.size());
                for (Thread thread : threads) thread.join();
                threads.clear();
                break;
            default:
                pause(Long.parseLong(command));
        }
    }

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; System.out.println("done " + line)) obey(line);
    }
}
