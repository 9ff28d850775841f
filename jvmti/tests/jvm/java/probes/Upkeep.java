import java.io.*;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** What probes take from the application: constants, memory, stack, carriers and Metaspace. */
class Upkeep extends Probes {
    /** A class with these many empty methods, m0 and so on, and a pool that is filled up to `constants`. */
    static byte[] wide(String name, int methods, int constants) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeLong(0xcafebabe00000034L);
        out.writeShort(constants);
        for (String text : new String[] {name, "java/lang/Object", "()V", "Code"}) { out.write(1); out.writeUTF(text); }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        for (int i = 0; i < constants - 7; i++) { out.write(1); out.writeUTF("m" + i); }
        for (int word : new int[] {0x21, 5, 6, 0, 0, methods}) out.writeShort(word);
        for (int i = 0; i < methods; i++) {
            for (int word : new int[] {9, 7 + i, 3, 1, 4, 0, 13, 0, 0, 0, 1}) out.writeShort(word);
            out.write(new byte[] {(byte) 0xb1, 0, 0, 0, 0});
        }
        out.writeShort(0);
        return bytes.toByteArray();
    }

    /** The pool has room for 500 more constants, and each round's numbers are new. */
    static void cycles() throws Exception {
        Method last = new Loader("").define(wide("Wide", 1000, 65_000)).getMethod("m999");
        Set<String> seen = new TreeSet<>();
        for (int round = 0; round < 8; round++) {
            int probe = install("Wide::m*", "enter exit count tally");
            last.invoke(null);
            seen.add(ask(probe, "sites") + " " + ask(probe, "counts").replaceAll("m\\d+ 0\n?", "").trim() + Arrays.toString(tally()) + ask(probe, "skipped"));
            remove(probe);
            last.invoke(null);
        }
        seen.forEach(Probes::say);
        while (alive() > 0) Thread.sleep(5);
    }

    static class Slow {
        static synchronized void around(Work work) throws Exception { work.run(); }
    }

    /** More probes than a slot has generations come and go during one call. */
    static void outlived() throws Exception {
        int first = install("Upkeep$Slow::around", "exit tally");
        int[] probe = {first};
        for (int rounds : new int[] {1, 512}) {
            Slow.around(() -> {
                for (int i = 0; i < rounds; i++) { remove(probe[0]); probe[0] = install("Upkeep$Slow::around", "exit tally"); }
            });
            say(tally()[1]);
        }
        Slow.around(() -> { });
        say(tally()[1]);
    }

    static class Waiter {
        static final CountDownLatch inside = new CountDownLatch(1), released = new CountDownLatch(1);
        void run() { }
        @Override public String toString() {
            inside.countDown();
            try { released.await(); } catch (InterruptedException e) { }
            return "";
        }
    }

    static void dropping() throws Exception {
        Waiter waiter = new Waiter();
        int probe = install("Upkeep$Waiter::run", "enter java tally");
        Thread thread = new Thread(waiter::run);
        thread.start();
        Waiter.inside.await();
        remove(probe);
        Thread.sleep(500);
        say(alive());
        Waiter.released.countDown();
        thread.join();
        while (alive() > 0) Thread.sleep(5);
    }

    /** One class stays, and 1,500 with 20 methods each come and go. */
    static void unloading() throws Exception {
        int probe = install("Gone*::m*", "count");
        Method kept = new Loader("").define(wide("GoneNever", 1, 8)).getMethod("m0");
        for (int i = 0; i < 1500; i++) {
            new Loader("").define(wide("Gone" + i, 20, 27)).getMethod("m7").invoke(null);
            kept.invoke(null);
            if (i % 100 == 0) System.gc();
        }
        long calls = 0;
        for (String row : ask(probe, "counts").split("\n")) calls += Long.parseLong(row.split(" ")[1]);
        say(calls + " " + ask(probe, "counts").split("\n")[0] + " " + (Integer.parseInt(ask(probe, "sites")) < 20_000));
    }

    public static class Plain0000 implements Runnable { public void run() { } }
    public static class Child0000 extends Plain0000 { public void run() { } }
    public static class Mixed0000 implements Runnable {
        public void run() { Object it = this; it = "text"; }
    }

    /** Defines its classes from the templates above when it is asked for them. */
    static class Templates extends ClassLoader {
        final int version;

        Templates(int version) { this.version = version; }

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            try {
                String number = name.substring(name.length() - 4);
                byte[] bytes = edit(read(name.replace(number, "0000")), "0000", number);
                bytes[7] = (byte) version;
                return defineClass(name, bytes, 0, bytes.length);
            } catch (Exception e) {
                throw new ClassNotFoundException(name);
            }
        }

        Runnable make(String kind, int number) throws Exception {
            return (Runnable) loadClass("Upkeep$" + kind + (1000 + number)).getConstructor().newInstance();
        }
    }

    /** The JVM's log of redefinitions tells which needed one. */
    static void firstLoads() throws Exception {
        install("Upkeep$Plain1*::run java.lang.Runnable+::run", "exit tally");
        say("installed");
        new Templates(49).make("Plain", 1).run();
        new Templates(50).make("Mixed", 2).run();
        new Templates(52).make("Child", 3).run();
        new Templates(49).make("Mixed", 4).run();
        say(tally()[1] >= 4);
    }

    static void flood() throws Exception {
        int probe = install("Upkeep$Mixed*::run", "exit tally");
        Templates loader = new Templates(49);
        List<Runnable> all = new ArrayList<>();
        while (all.size() < 8000 && Integer.parseInt(ask(probe, "late")) < 500) all.add(loader.make("Mixed", all.size()));
        do { Thread.sleep(50); all.forEach(Runnable::run); } while (tally()[1] < all.size());
        say("late: " + ask(probe, "late"));
    }

    static void circular() throws Exception {
        install("java.lang.Runnable+::run", "count");
        byte[] bytes = edit(read("Upkeep$Child0000"), "Plain", "Child");
        try {
            new ClassLoader(null) {
                @Override protected Class<?> findClass(String name) { return defineClass(name, bytes, 0, bytes.length); }
            }.loadClass("Upkeep$Child0000");
        } catch (ClassCircularityError e) {
            say("circular");
        }
    }

    static class Cell {
        Cell next;
        static int depth;
        static int sum(Cell cell) { depth++; return cell == null ? 0 : 1 + sum(cell.next); }
    }

    /** The least depth at which a recursion overflows, while the compilers come in. */
    static void depth() throws Exception {
        if (Boolean.getBoolean("probed")) install("Upkeep$Cell::sum", "count");
        Cell ring = new Cell();
        ring.next = ring;
        int least = Integer.MAX_VALUE;
        for (int i = 0; i < 100; i++) {
            Cell.depth = 0;
            try { Cell.sum(ring); } catch (StackOverflowError e) { least = Math.min(least, Cell.depth); }
        }
        say(least);
    }

    static class Account {
        final Lock lock = new ReentrantLock();
        int paid;
        void order() throws Exception { pay(1); }
        void pay(long millis) throws Exception { lock.lock(); try { Thread.sleep(millis); paid++; } finally { lock.unlock(); } }
        @Override public String toString() { lock.lock(); try { return "paid " + paid; } finally { lock.unlock(); } }
    }

    static ExecutorService virtualThreads() throws Exception {
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    /** The callback's toString waits for a lock whose holder needs a carrier. */
    static void carriers() throws Exception {
        Account account = new Account();
        install("Upkeep$Account::order", "enter java tally");
        virtualThreads().invokeAll(Collections.nCopies(200, () -> { account.order(); return null; }));
        say(account);
    }

    static void blocked() throws Exception {
        Account account = new Account();
        install("Upkeep$Account::order", "enter java tally");
        account.lock.lock();
        virtualThreads().submit(() -> { account.order(); return null; });
        System.in.read();
    }

    static void metaspace() throws Exception {
        Loader loader = new Loader("");
        List<Class<?>> kept = new ArrayList<>();
        // Asking for a method links its class.
        while (kept.size() < 400) kept.add(loader.define(wide("Full" + kept.size(), 200, 207)).getMethod("m0").getDeclaringClass());
        try { install("Full*::m*", "exit"); } catch (RuntimeException e) { say(e.getMessage().replaceAll("\\d+ KiB", "N")); }
        say(ask(install("Full1::m*", "exit"), "sites"));
        for (int i = 0; i < 20; i++) loader.define(wide("Later" + i, 200, 207)).getMethod("m0").invoke(null);
    }

    static void stacks() throws Exception {
        install("Upkeep$Slow::around", "exit stacks");
        install("Upkeep$Slow::around", "exit stacks slow");
        Thread thread = new Thread() {
            @Override public void run() { try { Slow.around(() -> Thread.sleep(250)); } catch (Exception e) { say(e); } }
        };
        thread.start();
        thread.join();
        sayHeard();
    }
}
