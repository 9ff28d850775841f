import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.Semaphore;

/** Programs in which the JVM's own faults show. */
class Quirks {
    static volatile Object sink;

    /** Threads make garbage, which the agent may tag, right through the exit. */
    static void churn() throws Exception {
        Hazards.start(3, () -> {
            while (true) {
                for (int i = 0; i < 20; i++) sink = new byte[1000];
                Hazards.agent(0, new Object());
            }
        });
        Thread.sleep(300);
        Hazards.agent(1, null);
    }

    static void churnAndExit() throws Exception {
        churn();
        System.exit(0);
    }

    /** The test takes the process's memory away before the agent reads these. */
    static void passHuge() throws Exception {
        char[] units = new char[70 << 20];
        units[65_535] = '\ud83d';
        units[65_536] = '\ude00';
        Object[] both = {new String(units), units};
        Hazards.agent(0, new String(units, 0, 200_000));
        System.out.println("ready");
        System.in.read();
        for (int i = 0; i < 2; i++) Hazards.agent(1 + i, both[i]);
    }

    static Object[] chain;

    static void attachWhenFull() {
        int[] isAttached = {0};
        Hazards.agent(0, isAttached);
        try {
            while (true) chain = new Object[] {chain, new byte[4096]};
        } catch (OutOfMemoryError full) { }
        for (int i = 0; i < 6; i++) {
            try {
                while (true) chain = new Object[] {chain};
            } catch (OutOfMemoryError full) { }
        }
        do {
            Hazards.agent(0, isAttached);
            for (int i = 0; i < 4; i++) chain = (Object[]) chain[0];
        } while (isAttached[0] == 0);
        chain = null;
        System.gc();
        Hazards.agent(1, null);
    }

    /** Each array takes two regions, so the JVM calls half of the full heap free. */
    static void walkWhenFull() {
        Hazards.once();
        System.out.println("filling");
        try {
            while (true) {
                Object[] link = new Object[1 << 16];
                link[0] = chain;
                chain = link;
            }
        } catch (OutOfMemoryError full) {
            chain = (Object[]) ((Object[]) chain[0])[0];
        }
        Hazards.once();
        chain = null;
    }

    public static class Link___ {
        Link___ next;
    }

    /** The two classes' names differ only in a lone surrogate. */
    static void surrogates() throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Quirks.class.getResource("Quirks$Link___.class").toURI()));
        Frames.Loader loader = new Frames.Loader();
        Object[] pair = new Object[2];
        for (int i = 0; i < 2; i++) {
            String code = new String(bytes, "ISO-8859-1").replace("___", "\u00ed\u00a0" + (char) (0x80 + i));
            pair[i] = loader.define(code.getBytes("ISO-8859-1")).getConstructor().newInstance();
        }
        Hazards.agent(0, pair);
    }

    /** The constructor of a thread asks this for its value. */
    static class Inherited extends InheritableThreadLocal<Object> {
        final Semaphore asked = new Semaphore(0), mayAnswer = new Semaphore(0);

        protected Object childValue(Object parent) {
            asked.release();
            mayAnswer.acquireUninterruptibly();
            return parent;
        }
    }

    /** The first walk comes while a virtual thread's constructor waits. A virtual maker then has no carrier. */
    static void constructing() throws Exception {
        Inherited local = new Inherited();
        Runnable make = () -> {
            local.set(local);
            try {
                Hazards.startVirtual(() -> { }).join();
            } catch (Exception unexpected) {
                throw new AssertionError(unexpected);
            }
        };
        Thread maker = Boolean.getBoolean("virtual") ? Hazards.startVirtual(make) : new Thread(make);
        if (!Boolean.getBoolean("virtual")) maker.start();
        local.asked.acquire();
        while (maker.getState() != Thread.State.WAITING) Thread.sleep(1);
        Hazards.once();
        local.mayAnswer.release(1000);
        maker.join();
        sink = local;
        Hazards.once();
    }

    /** A virtual thread's constructor throws. The agent then finds it in the heap. */
    static void abandoned() throws Exception {
        new InheritableThreadLocal<Object>() {
            protected Object childValue(Object parent) { throw new IllegalStateException(); }
        }.set("");
        try {
            Hazards.startVirtual(() -> { });
        } catch (java.lang.reflect.InvocationTargetException expected) {
            Hazards.once();
        }
    }

    static void warm(java.lang.reflect.Method method) throws Exception {
        for (int i = 0; i < 5000; i++) method.invoke(null);
    }

    /** Leaves compiled code of classes that the next collection can unload. */
    static void compiledGarbage() throws Exception {
        for (int i = 0; i < 3; i++) warm(Hazards.foreign().getClass().getMethod("answer"));
        Hazards.once();
    }

    static void load() throws Exception {
        Class.forName("java.util.zip.Adler32");
        Class.forName("Victim");
    }

    /** The JDK throws under a lock that the shutdown hook needs. */
    static void throwUnderLock() throws Exception {
        java.util.Vector<Object> shared = new java.util.Vector<>();
        Runtime.getRuntime().addShutdownHook(new Thread(shared::size));
        try {
            shared.elementAt(1);
        } catch (IndexOutOfBoundsException expected) {
            Thread.sleep(60_000);
        }
    }

    static volatile boolean isHeld;

    /** This thread blocks on an ordinary lock, and then inside an allocation on JDK 8's own. */
    static void contend() throws Exception {
        java.lang.reflect.Field field = java.lang.ref.Reference.class.getDeclaredField("lock");
        field.setAccessible(true);
        Thread main = Thread.currentThread();
        for (Object lock : new Object[] {Quirks.class, field.get(null)}) {
            isHeld = false;
            Thread holder = Hazards.start(1, () -> {
                synchronized (lock) {
                    isHeld = true;
                    while (main.getState() != Thread.State.BLOCKED) Thread.yield();
                    isHeld = false;
                }
            }).get(0);
            while (!isHeld) Thread.yield();
            Hazards.agent(1, null);
            synchronized (Quirks.class) {
                while (isHeld) sink = new byte[100];
            }
            Hazards.agent(0, null);
            holder.join();
        }
        // A gap in the heap shows in a walk.
        Hazards.agent(2, null);
    }

    static void lendBytes() throws Exception {
        Hazards.agent(0, Hazards.victimBytes());
    }
}
