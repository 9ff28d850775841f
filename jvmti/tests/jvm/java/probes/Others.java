/** What probes must leave as it is: redefinitions, breakpoints and class archives. */
class Others extends Probes {
    static class Price {
        static String rule() { return "rule-0"; }
    }

    static void fix(int number) throws Exception {
        redefine(Price.class, edit(read("Others$Price"), "rule-0", "rule-" + number));
    }

    static void show(String when) {
        say(when + " " + Price.rule() + " " + tally()[1]);
    }

    static void fixes() throws Exception {
        Price.rule();
        fix(1);
        int probe = install("Others$Price::rule", "exit tally");
        show("before");
        fix(2);
        show("during");
        remove(probe);
        show("removed");
        fix(3);
        retransform(Price.class);
        show("after");
        probe = install("Others$Price::rule", "exit tally");
        show("again");
        fix(0);
        remove(probe);
        show("undone");
    }

    /** The collection frees what the failed redefinition has made. */
    static void failedFix() throws Exception {
        Price.rule();
        install("Others$Price::rule", "exit tally");
        fix(1);
        attempt(() -> redefine(Price.class, edit(read("Others$Price"), "rule", "rula")));
        System.gc();
        attempt(() -> retransform(Price.class));
        show("refused");
    }

    /** The class is probed as it loads, and redefined before it is prepared. */
    static void earlyFix() throws Exception {
        int probe = install("Others$Price::rule", "exit tally");
        fix(1);
        Price.rule();
        remove(probe);
        tally();
        while (bytecode(Price.class, "rule").length > 4) Thread.sleep(5);
        show("removed");
    }

    static class Base { static void other() { } }

    static class Steps extends Base {
        static int taken;

        static void take() { taken++; }

        static void walk() {
            take();
            take(); // first
            take(); // second
        }

        static int sum(Work work) throws Exception {
            int sum = 0;
            work.run();
            sum = 0; sum += 6000; // Counting moves this line to where the old code has its number.
            return sum;
        }

        static void around(Work work) throws Exception {
            work.run();
            setBreakpoint(Steps.class, 0);
        }

        static void recover() {
            try {
                Integer.parseInt("x");
            } catch (NumberFormatException expected) { // third
                take();
            }
        }
    }

    static void walk() {
        Steps.walk();
        say(heard().replace('\n', ',') + ".");
    }

    static void breakpoints() {
        Steps.take();
        setBreakpoint(Steps.class, Integer.getInteger("first"));
        int counted = install("Others$Steps::walk", "count");
        walk();
        setBreakpoint(Steps.class, Integer.getInteger("first") + 1);
        int heard = install("Others$Steps::walk", "enter exit arguments timed tally");
        walk();
        remove(counted);
        walk();
        remove(heard);
        walk();
        setBreakpoint(Steps.class, -1);
        walk();
    }

    static void breakpointOnCatch() {
        Steps.take();
        setBreakpoint(Steps.class, Integer.getInteger("third"));
        int heard = install("Others$Steps::recover", "enter exit arguments timed tally");
        Steps.recover();
        remove(heard);
        Steps.recover();
        setBreakpoint(Steps.class, -1);
        Steps.recover();
        say(heard().replace('\n', ',') + ".");
    }

    /** JDK 8's own threads raise events while they hold this lock. */
    static void underCollectorsLock() throws Exception {
        java.lang.reflect.Field lock = java.lang.ref.Reference.class.getDeclaredField("lock");
        lock.setAccessible(true);
        Steps.take();
        Work[] changes = {() -> retransform(Steps.class), () -> install("Others$Steps::walk", "count")};
        synchronized (lock.get(null)) {
            for (Work change : changes) attempt(change);
        }
        for (Work change : changes) attempt(change);
        say("changed");
    }

    static void oldVersions() throws Exception {
        int line = Integer.getInteger("first");
        Steps.take();
        remove(install("Others$Base::other", "count"));
        remove(install("Others$Steps::*", "count"));
        setBreakpoint(Steps.class, line);
        walk();
        setBreakpoint(Steps.class, -1);
        // The running version is left equal to the present one, and then every method changes.
        attempt(() -> Steps.around(() -> {
            retransform(Steps.class);
            install("Others$Steps::*", "exit tally");
        }));
    }

    /** The running version is left equal to the present one, and then that alone changes. */
    static void oldVersion() throws Exception {
        say(Steps.sum(() -> {
            retransform(Steps.class);
            install("Others$Steps::sum", "count");
            attempt(() -> setBreakpoint(Steps.class, Integer.getInteger("first") + 7));
        }));
        say(Steps.sum(() -> { }));
    }

    static void obsolete() throws Exception {
        attempt(() -> Steps.around(() -> install("Others$Steps::around", "count")));
    }

    static class Early { static int get() { return 1; } }
    static class Late { static int get() { return 2; } }
    static class Unlinked { static int get() { return 3; } }

    static void archived() throws Exception {
        Early.get();
        boolean hasAgent = Boolean.getBoolean("agent");
        if (hasAgent) {
            say("ready");
            System.in.read();
            install("Others$*::get", "exit tally");
        }
        Class.forName("Others$Unlinked", false, Others.class.getClassLoader());
        int sum = Early.get() + Late.get() + (hasAgent ? 0 : Unlinked.get());
        say(sum + " " + Beside.Edited.text(false) + (hasAgent ? " " + tally()[1] : ""));
    }
}
