import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** A heap whose every object is accounted for. It obeys commands on standard input. */
public class App {
    // Fields in interfaces and superclasses shift the indexes by which the JVM names fields.
    interface Top { Object TOP = new Object(); int ONE = 1; }
    interface Left extends Top { Object LEFT = new Needle(); }
    interface Right extends Top { long TWO = 2; }
    static class Base implements Left { static int count; Object pad; Object inherited; }
    static class Derived extends Base implements Right { static Object shared; long wide; Object own; }
    static class Failure extends RuntimeException { Object first, payload, last; }
    static class Ticket extends WeakReference<Object> implements Right {
        Object held;
        Ticket(Object referent) { super(referent); }
    }

    static class Needle {}
    static class Ghost {}
    static class Link { Object next; }
    static class Deep {}
    static class Fresh {}
    static class Item { Item self = this; int[] numbers; }
    enum Colour { RED, GREEN }

    static final ClassValue<Object> PER_CLASS = new ClassValue<Object>() {
        protected Object computeValue(Class<?> type) { return new Needle(); }
    };
    static final List<Object> ITEMS = new ArrayList<>();
    static Derived derived = new Derived();
    static Failure failure = new Failure();
    static Ticket ticket = new Ticket(new Ghost());
    static Object phantom = new PhantomReference<>(new Ghost(), new ReferenceQueue<>());
    static Object soft = new SoftReference<>(new Needle());
    static Object longWay, shortWay, otherLongWay, softly, strongly, deep, large;
    static volatile Object sink;

    static Object chain(int length, Object end) {
        for (int i = 0; i < length; i++) {
            Link link = new Link();
            link.next = end;
            end = link;
        }
        return end;
    }

    static void build() {
        derived.inherited = new Needle();
        derived.own = new Needle();
        Derived.shared = new Needle();
        failure.payload = new Needle();
        ticket.held = new Needle();
        PER_CLASS.get(String.class);
        sink = Left.LEFT;
        sink = Colour.class.getEnumConstants();

        Object needle = new Needle();
        longWay = chain(9, needle);
        shortWay = chain(2, needle);
        otherLongWay = chain(9, needle);
        needle = new Needle();
        softly = new SoftReference<>(needle);
        strongly = chain(3, needle);
        deep = chain(5000, new Deep());

        for (int i = 0; i < 1000; i++) {
            Item[] row = new Item[i % 17];
            for (int j = 0; j < row.length; j += 2) row[j] = new Item();
            ITEMS.add(row);
            ITEMS.add(row);
            sink = new Ghost();
        }
        sink = null;
        large = new short[2 << 20];
    }

    static void hold(CountDownLatch made) {
        Fresh fresh = new Fresh();
        made.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            sink = fresh;
        }
    }

    public static void main(String[] args) throws Exception {
        build();
        CountDownLatch made = new CountDownLatch(1);
        Thread holder = new Thread() { public void run() { hold(made); } };
        holder.setName("holder \ud83d\ude00\0\ud800\n;\"<script>");
        holder.setDaemon(true);
        holder.start();
        made.await();
        System.out.println("ready");

        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
        for (String command; (command = commands.readLine()) != null; ) {
            if (command.equals("gc")) System.gc();
            long collections = 0;
            for (java.lang.management.GarbageCollectorMXBean bean
                    : java.lang.management.ManagementFactory.getGarbageCollectorMXBeans()) {
                collections += bean.getCollectionCount();
            }
            System.out.println("collections " + collections);
        }
    }
}
