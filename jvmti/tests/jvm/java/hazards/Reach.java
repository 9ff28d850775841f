import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** What agents need beyond JVMTI's plain calls. */
class Reach {
    static class Hiding extends IllegalStateException {
        String detailMessage = "own";
    }

    static void message() {
        Hiding hiding = new Hiding();
        for (Object thing : new Object[] {new NullPointerException("old"), hiding, "no exception"}) {
            Hazards.agent(0, thing);
            System.out.println(thing);
        }
        System.out.println(hiding.detailMessage);
    }

    public static class Early {
        static {
            System.out.println("initialised with " + answer());
        }

        static native int answer();

        /** The agent gives this field's type the name of a class that does not exist. */
        public Absent absent;
    }

    static class Absent { }

    static void early() throws Exception {
        Hazards.agent(0, Files.readAllBytes(Paths.get(Reach.class.getResource("Reach$Early.class").toURI())));
    }

    static class Lazy {
        static {
            System.out.println("initialised");
        }

        private long[][] grid;

        Lazy(int size) { }

        Object get() {
            return null;
        }

        String get(Lazy other, double[] reals) {
            return null;
        }
    }

    static void reflected() throws Exception {
        Hazards.agent(0, Lazy.class.getDeclaredField("grid"));
        Hazards.agent(1, Lazy.class.getDeclaredMethod("get", Lazy.class, double[].class));
        Hazards.agent(1, Lazy.class.getDeclaredConstructor(int.class));
        Hazards.agent(1, List.class.getMethod("size"));
        Hazards.agent(1, Lazy.class.getDeclaredField("grid"));
        Hazards.agent(0, "text");
    }

    static final List<Thread> VISITORS = new ArrayList<>();

    static void visit() {
        VISITORS.add(Thread.currentThread());
    }

    static void visited() {
        for (int step = 0; step < 3; step++) {
            Hazards.agent(step, null);
            System.out.println(VISITORS.size() + " visits by " + VISITORS.stream().distinct().count()
                + ", alive " + VISITORS.stream().anyMatch(Thread::isAlive));
            VISITORS.clear();
        }
    }

    static volatile int passed;

    String stopIn(boolean z, long j, char c, String text, double d, int[] none, float f) {
        Hazards.agent(0, null);
        passed++;
        return text;
    }

    static void stop() {
        new Reach().stopIn(true, 1L << 40, 'x', "text", 0.5, null, 2f);
    }

    static void stops() {
        for (int i = 0; i < 3; i++) stop();
    }

    static void virtualStops() throws Exception {
        Hazards.startVirtual(Reach::stops).join();
    }

    static void stoppedAtExit() {
        Runtime.getRuntime().addShutdownHook(new Thread(Reach::stop));
    }

    static int ownId() {
        try {
            return Integer.parseInt(Files.readSymbolicLink(Paths.get("/proc/thread-self")).getFileName().toString());
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static void osIds() throws Exception {
        Hazards.agent(ownId(), Thread.currentThread());
        int[] id = {0};
        CountDownLatch known = new CountDownLatch(1);
        Thread other = new Thread(() -> {
            id[0] = ownId();
            known.countDown();
            while (passed == 0) LockSupport.parkNanos(1_000_000);
        });
        Hazards.agent(0, other);
        other.start();
        known.await();
        Hazards.agent(id[0], other);
        passed = 1;
        other.join();
        Hazards.agent(0, other);
    }

    static void virtualOsId() throws Exception {
        Hazards.startVirtual(() -> Hazards.agent(0, Thread.currentThread())).join();
    }
}
