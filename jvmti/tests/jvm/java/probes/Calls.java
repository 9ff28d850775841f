import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.*;

/** What callbacks hear, and that the application does not notice. */
class Calls extends Probes {
    static class Base {
        Base(int size) { if (size < 0) throw new IllegalArgumentException(); }
    }

    static class Subject extends Base {
        static { new Object(); }

        Subject(int size) {
            super(size > 9 ? 9 : size);
            if (size == 0) throw new IllegalStateException();
        }

        static double all(boolean z, String a, byte b, char c, Object o, short s, int i, int[] p, long j,
                          float f, String q, double d, String r, Object none) {
            a = r = null;
            d += i++;
            return d;
        }

        synchronized boolean locked() { return Thread.holdsLock(this); }
        static float half(float it) { return it / 2; }
        static char letter() { return '\uffee'; }
        static long least() { return Long.MIN_VALUE; }
        static String none() { return null; }

        static int caught(int it) {
            try { return 6 / it; } catch (ArithmeticException e) { return -1; } finally { it++; }
        }

        static void thrown() { throw new UnsupportedOperationException(); }
    }

    static void values() {
        install("Calls$Subject::*", "enter exit arguments");
        Subject subject = new Subject(12);
        for (int size : new int[] {-1, 0}) try { new Subject(size); } catch (RuntimeException expected) { }
        Subject.all(true, "a\0", (byte) -2, 'c', subject, (short) -3, -4, new int[0], 1L << 40, -0.5f, "q", 2.25, "r", null);
        subject.locked();
        Subject.half(3);
        Subject.letter();
        Subject.least();
        Subject.none();
        Subject.caught(0);
        try { Subject.thrown(); } catch (RuntimeException expected) { }
        sayHeard();
    }

    static class Same {
        int[] field;

        Same(String label, final int size) { }

        static String branches(int key, String text) {
            StringBuilder out = new StringBuilder();
            for (int i = 0; i < 3; i++) {
                switch (key + i) { case 0: return "zero"; case 1: out.append('a'); case 2: out.append('b'); break; case 3: continue; default: out.append('-'); }
                switch (text) { case "x": return out + "x"; case "far away": throw new Error(text); default: }
                synchronized (out) { try { if (key == 5) return out + "five"; } finally { out.append('f'); } }
            }
            return out.toString();
        }

        int fails(Same other) {
            int sum = 1;
            return sum + other.field[0];
        }
    }

    static String behaviour() throws Exception {
        StringBuilder out = new StringBuilder();
        for (int key = -1; key < 7; key++) for (String text : new String[] {"x", "y", "far away"}) {
            try { out.append(Same.branches(key, text)); } catch (Error e) { out.append(e.getStackTrace()[0]); }
        }
        Same same = new Same("", 0);
        try { same.fails(same); } catch (NullPointerException e) { out.append(e).append(e.getStackTrace()[0]); }
        List<Executable> all = new ArrayList<>(Arrays.asList(Same.class.getDeclaredConstructors()));
        all.add(Same.class.getDeclaredMethod("branches", int.class, String.class));
        for (Executable it : all) out.append(Arrays.toString(it.getParameters()));
        return out.toString();
    }

    static void unchanged() throws Exception {
        String before = behaviour();
        byte[] code = bytecode(Same.class, "branches");
        say(before.contains("[java.lang.String label, final int size]") && before.contains("Same.fails(Calls.java:"));
        for (String wishes : new String[] {"count", "enter exit timed tally", "exit slow arguments"}) {
            int probe = install("Calls$Same::*", wishes);
            say(before.equals(behaviour()) + " " + Arrays.equals(code, bytecode(Same.class, "branches")));
            remove(probe);
            say(before.equals(behaviour()) + " " + Arrays.equals(code, bytecode(Same.class, "branches")));
        }
        removeElsewhere(install("Calls$Same::*", "count"));
        while (!Arrays.equals(code, bytecode(Same.class, "branches"))) Thread.sleep(5);
        say(Arrays.toString(tally()));
    }

    static class Small {
        static int twice(int it) { return 2 * it; }
        static void around(Runnable body) { body.run(); }
        static void nap(long millis) throws InterruptedException { Thread.sleep(millis); }
    }

    static void overlap() {
        int first = install("Calls$Small::twice Calls$Small::tw*", "enter exit arguments");
        int second = install("Calls$Sm*::*", "enter exit count");
        Small.twice(1);
        pause(second, true);
        Small.twice(2);
        pause(second, false);
        remove(first);
        Small.twice(3);
        say(ask(second, "counts").replaceAll("(?m)^(?!twice).*\n?", "").trim());
        Small.around(() -> pause(second, true));
        pause(second, false);
        Small.around(() -> remove(second));
        Small.around(() -> install("Calls$Small::around", "enter exit"));
        Small.twice(4);
        sayHeard();
    }

    /** Prints the time that Java measured around each call, and then what was heard. */
    static void clocks() throws Exception {
        install("Calls$Small::nap", "exit slow arguments");
        install("Calls$Small::nap", "exit timed arguments");
        for (long millis : new long[] {0, 250}) {
            long start = System.nanoTime();
            Small.nap(millis);
            say(System.nanoTime() - start);
            sayHeard();
        }
    }

    static class Named {
        @Override public String toString() { return "named"; }
    }

    static void callbacks() {
        remove(install("Calls$Named::toString", "count"));
        int recursive = install("Calls$Named::toString", "enter exit java");
        new Named().toString();
        remove(recursive);
        sayHeard();
        install("Calls$Small::twice", "enter fail");
        install("Calls$Small::twice", "exit fail");
        say(Small.twice(21));
        for (String wishes : new String[] {"arguments", "enter timed"}) {
            try { install("A::b", wishes); } catch (RuntimeException e) { say(e.getMessage()); }
        }
    }

    static void forged() throws Exception {
        Small.twice(0);
        int probe = install("Calls$Subject::* Calls$Small::twice", "enter exit arguments inspect count tally");
        new Subject(1);
        pause(probe, true);
        install("Calls$Subject::all", "exit arguments");
        say(Forger.callAll(bridge()));
    }

    /** The first probe makes the bridge, and no counters. */
    static void countedTooEarly() throws Exception {
        install("Calls$Small::nap", "exit");
        bridge().getMethod("count", int.class).invoke(null, 1);
        int probe = install("Calls$Small::twice", "count");
        for (int i = 0; i < 3; i++) Small.twice(i);
        say(ask(probe, "counts"));
    }

    static class Lock {
        int held;
        void lock() { held++; }
    }

    static int wrong;

    static void dive(Lock lock) {
        try { dive(lock); } catch (StackOverflowError e) {
            int before = lock.held;
            try { lock.lock(); } catch (StackOverflowError again) {
                if (lock.held != before) wrong++;
                throw again;
            }
        }
    }

    static void overflow() throws Exception {
        Lock lock = new Lock();
        install("Calls$Lock::lock", "exit tally");
        Thread diver = new Thread(null, () -> { for (int i = 0; i < 50; i++) dive(lock); }, "diver", 1 << 18);
        diver.start();
        diver.join();
        say(lock.held + " held, " + wrong + " threw while held, " + (tally()[1] < 50 ? "some" : "no") + " exits lost");
    }

    static class Busy {
        static long work(long id) { return id; }
        static void yields(long id) throws InterruptedException { Thread.yield(); Thread.sleep(1); }
    }

    /** More threads at once than there are lanes, and then new ones in the same lanes. */
    static void threads() throws Exception {
        int probe = install("Calls$Busy::work", "count");
        for (int round = 0; round < 2; round++) {
            CyclicBarrier together = new CyclicBarrier(300);
            ExecutorService pool = Executors.newFixedThreadPool(300);
            pool.invokeAll(Collections.<Callable<Object>>nCopies(300, () -> {
                Busy.work(0);
                together.await();
                for (int i = 1; i < 100_000; i++) Busy.work(i);
                return null;
            }));
            pool.shutdown();
            pool.awaitTermination(1, TimeUnit.MINUTES);
        }
        say(ask(probe, "counts"));
    }

    static void virtually(int threads) throws Exception {
        ExecutorService pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        List<Callable<Object>> tasks = new ArrayList<>();
        for (long id = 0; id < threads; id++) {
            long own = id;
            tasks.add(() -> {
                for (int i = 0; i < 5; i++) Busy.yields(own);
                synchronized (tasks) { Busy.yields(own); }
                Thread.currentThread().interrupt();
                Thread.yield();
                return Thread.interrupted();
            });
        }
        for (Future<Object> done : pool.invokeAll(tasks)) done.get();
        pool.shutdown();
    }

    static void virtual() throws Exception {
        int probe = install("Calls$Busy::yields", "enter exit arguments tally count");
        virtually(200);
        say(Arrays.toString(tally()) + " " + ask(probe, "counts"));
    }

    /** Callbacks that call JVMTI, and then Java too, in every method that there is. */
    static void everywhere() throws Exception {
        String before = behaviour();
        int all = install("*::*", "enter exit inspect tally count");
        install("java.lang.Thread*::* java.util.concurrent.locks.*::*", "enter java tally");
        boolean isSame = before.equals(behaviour());
        attachThreads(4);
        if (Arrays.stream(Thread.class.getMethods()).anyMatch(it -> it.getName().equals("ofVirtual"))) virtually(8);
        remove(all);
        long[] tally = tally();
        say(isSame + " " + (tally[1] > 1000) + " " + tally[2]);
    }
}
