/** Causes events. A method that returns text returns the log that the agent should have. */
public class CoverageEvents {
    static class Lock {}

    static Object kept;
    static int calls;

    static int add(int a, int b) { return a + b; }
    static int count() { calls++; return add(calls, 0); }
    static int callCount() { return count(); }
    static int cutShort() { return add(1, 1); }
    static void thrower() { throw new IllegalStateException(); }

    static void survive() {
        try { thrower(); } catch (IllegalStateException expected) {}
    }

    static String throwAndCatch() {
        String catcher, thrower;
        try { thrower(); return null; } catch (IllegalStateException e) { catcher = Coverage.here();
            thrower = e.getStackTrace()[0].toString();
        }
        return "thrown java.lang.IllegalStateException at " + thrower + " for " + catcher
                + "\ncaught java.lang.IllegalStateException at " + catcher;
    }

    static String contend() throws Exception {
        Lock lock = new Lock();
        Thread rival;
        synchronized (lock) {
            lock.wait(5);
            rival = Coverage.start(null, "rival", () -> { synchronized (lock) { lock.notify(); } });
            Coverage.until(() -> rival.getState() == Thread.State.BLOCKED);
        }
        rival.join();
        return "main waits Some(5ms)\nmain waited true\nrival contends\nrival entered";
    }

    static Object reflectArray() { return java.lang.reflect.Array.newInstance(Lock.class, 1000); }

    static void allocate() {
        for (int i = 0; i < 1000; i++) kept = new Lock[1000];
    }

    static String exhaust() {
        try {
            kept = new long[100_000_000];
            return null;
        } catch (OutOfMemoryError e) {
            return e.getMessage();
        }
    }

    static class Worker extends Thread {
        Worker() { super("worker"); }
    }
}
