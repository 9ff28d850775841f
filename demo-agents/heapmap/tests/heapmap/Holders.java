import java.lang.reflect.Array;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;

/** Objects that are held by classes, loaders, call sites and threads. */
public class Holders {
    public static class Plugin {}
    public static class Twin {
        public static Object held;
        public static void callOnce() { Task task = () -> {}; }
    }

    /** Held by ClassValues: four or five on classes that are alive, and one on a class that is garbage. */
    static class Meta { final Payload[] payload = new Payload[1000]; }
    static class Payload {}
    static class Garbage {}
    /** Its one instance is held only by a call site. */
    interface Task { void run(); }
    /** Held from far by a static field, and directly by a thread and by its frame. */
    static class Shared {}
    static class OfThread {}
    static class OfVirtual {}
    static class OfTwin {}
    static class Absent {}

    static final int WORKERS = 5;
    static final ClassValue<Meta> META = new ClassValue<Meta>() {
        protected Meta computeValue(Class<?> type) { return new Meta(); }
    };
    static final ThreadLocal<Object> FIRST = new ThreadLocal<>(), SECOND = new ThreadLocal<>();
    static final CountDownLatch READY = new CountDownLatch(WORKERS + 2), NEVER = new CountDownLatch(1);
    static Object plugin, pluginArray, far, twin, virtual, absent = Absent.class;
    static volatile Object sink;

    /** Loads a class anew, and does not link it. */
    static Class<?> load(String name) throws Exception {
        URL here = Holders.class.getProtectionDomain().getCodeSource().getLocation();
        return new URLClassLoader(new URL[] {here}, null).loadClass(name);
    }

    static Class<?> withMeta(Class<?> type) {
        META.get(type);
        return type;
    }

    static void hold(Object object) {
        READY.countDown();
        try {
            NEVER.await();
        } catch (InterruptedException e) {
            sink = object;
        }
    }

    static void startThreads() throws Exception {
        Shared shared = new Shared();
        far = shared;
        for (int i = 0; i < 8; i++) far = new Object[] {far};
        for (int i = 0; i < WORKERS; i++) {
            Thread worker = new Thread("worker-" + i) {
                public void run() {
                    FIRST.set(new OfThread());
                    SECOND.set(shared);
                    hold(shared);
                }
            };
            worker.setDaemon(true);
            worker.start();
        }
        // Nothing leads to this thread but its own root.
        Thread sleeper = new Thread() {
            public void run() {
                try {
                    FIRST.set(load("Holders$Plugin"));
                    READY.countDown();
                    Thread.sleep(Long.MAX_VALUE);
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
            }
        };
        sleeper.setDaemon(true);
        sleeper.start();
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            Object factory = Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
            Thread thread = ((ThreadFactory) factory).newThread(new Runnable() {
                public void run() { hold(new OfVirtual()); }
            });
            thread.setName("light");
            thread.start();
            virtual = thread;
        } catch (NoSuchMethodException old) {
            READY.countDown();
        }
        READY.await();
    }

    static void build() throws Exception {
        plugin = withMeta(load("Holders$Plugin"));
        pluginArray = withMeta(Array.newInstance(load("Holders$Plugin"), 0).getClass());
        withMeta(int[].class);
        withMeta(load("Holders$Plugin"));
        withMeta(Holders.class);
        for (int i = 0; i < 100_000; i++) sink = new Garbage();
        sink = null;

        Class<?> type = load("Holders$Twin");
        type.getField("held").set(null, new OfTwin());
        type.getMethod("callOnce").invoke(null);
        twin = type.getConstructor().newInstance();
        System.out.println("loader " + type.getClassLoader());
        sink = new Twin();
    }

    public static void main(String[] args) throws Exception {
        build();
        startThreads();
        // The walk comes to this loader last of all.
        Object[] late = args.length == 0 ? null : new Object[] {withMeta(load("Holders$Plugin"))};
        System.out.println("ready");
        System.in.read();
        sink = late;
    }
}
