import java.io.File;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Probes beside other tools that change the same class. */
class Beside extends Probes {
    static class Second {
        static native int install(String patterns, String wishes);
        static native void remove(int probe);
        static native String ask(int probe, String what);
        static native String heard();
    }

    static class Edited {
        static String text(boolean fails) {
            if (fails) throw new IllegalStateException();
            return "original";
        }
    }

    static void call() {
        Edited.text(false);
        try { Edited.text(true); } catch (IllegalStateException expected) { }
    }

    static void agents() {
        int first = install("Beside$Edited::text", "exit"), second = Second.install("Beside$Edited::text", "exit");
        call();
        retransform(Edited.class);
        remove(first);
        call();
        Second.remove(second);
        say(Edited.text(false));
        sayHeard();
        say(Second.heard());
    }

    static void tool() throws Exception {
        call();
        int probe = install("Beside$Edited::text", "exit");
        call();
        remove(probe);
        call();
        sayHeard();
    }

    static class Unprepared implements Runnable { public void run() { } }

    /** The JVM prepares the class in the middle of the author's retransformation. */
    static void unprepared() throws Exception {
        install("java.lang.Runnable+::run", "enter");
        retransform(Class.forName("Beside$Unprepared", false, Beside.class.getClassLoader()));
        while (bytecode(Unprepared.class, "run").length == 1) Thread.sleep(5);
        heard();
        new Unprepared().run();
        sayHeard();
    }

    static class Held {
        static final CountDownLatch begun = new CountDownLatch(1), released = new CountDownLatch(1);
        static long millis;
        static volatile Work during = () -> { };

        /** The agent's hook calls this in the middle of each retransformation of this class. */
        static void hold() throws Exception {
            during.run();
            if (begun.getCount() == 0) return;
            begun.countDown();
            released.await(millis, TimeUnit.MILLISECONDS);
        }

        static void other() { }

        static void early() { }

        static void late() { }
    }

    static void installWhileHeld(long millis) throws Exception {
        Held.millis = millis;
        Thread other = new Thread(() -> install("Beside$Held::other", "count"));
        other.start();
        Held.begun.await();
        attempt(() -> install("Beside$Held::early Beside$Held::late", "enter"));
        Held.early();
        Held.released.countDown();
        other.join();
        Held.late();
        sayHeard();
    }

    static void heldBriefly() throws Exception { installWhileHeld(200); }

    static void heldUntilInstalled() throws Exception { installWhileHeld(Long.MAX_VALUE); }

    /** Each retransformation drops another probe, so that the class is out of date when it ends. */
    static void restless() throws Exception {
        AtomicInteger stock = new AtomicInteger();
        while (stock.get() < 80) stock.set(install("Beside$Held::other", "count") + 1);
        Held.during = () -> {
            if (stock.get() > 0) remove(stock.decrementAndGet());
            Thread.sleep(100);
        };
        Thread other = new Thread(() -> install("Beside$Held::early", "enter tally"));
        other.start();
        Held.begun.await();
        attempt(() -> install("Beside$Held::late", "exit tally"));
        Held.late();
        other.join();
        Held.early();
        say(Arrays.toString(tally()) + (stock.getAndSet(0) > 0 ? " before" : " after") + " the last change");
    }

    static class HeldToo {
        static volatile Work during;

        static void hold() throws Exception { during.run(); }

        static void early() { }
    }

    /** While an installation is busy with one class, another thread does its other class, and a third then holds that. */
    static void overtaken() throws Exception {
        CountDownLatch heldAgain = new CountDownLatch(1), installed = new CountDownLatch(1);
        Thread second = new Thread(() -> install("Beside$Held::other", "count"));
        Thread third = new Thread(() -> install("Beside$Held::late", "count"));
        Held.millis = Long.MAX_VALUE;
        HeldToo.during = () -> {
            HeldToo.during = () -> { };
            Held.released.countDown();
            second.join();
            Held.during = () -> { heldAgain.countDown(); installed.await(); };
            third.start();
            heldAgain.await();
        };
        second.start();
        Held.begun.await();
        attempt(() -> install("Beside$Held::early Beside$HeldToo::early", "enter tally"));
        Held.early();
        HeldToo.early();
        installed.countDown();
        third.join();
        say(tally()[0]);
    }

    static void plain() throws Exception {
        System.out.println("ready");
        System.in.read();
        say(new File("a").getName());
    }
}
