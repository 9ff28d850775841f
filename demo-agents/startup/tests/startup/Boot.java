import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.util.concurrent.CyclicBarrier;

/** Loads classes in many ways. The first argument names the scene. */
public class Boot {
    static final String ODD = "odd\ud83d\ude00\0\ud800\n\"'<script>";

    static class Maker extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        /** Hides the field in which the JDK keeps a loader's name. */
        final String name = "not the loader's name";

        Class<?> make(String name) {
            try {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                DataOutputStream out = new DataOutputStream(bytes);
                out.writeInt(0xcafebabe);
                out.writeInt(52);
                out.writeShort(5);
                int index = 1;
                for (String type : new String[] {name.replace('.', '/'), "java/lang/Object"}) {
                    out.writeByte(1);
                    out.writeUTF(type);
                    out.writeByte(7);
                    out.writeShort(index);
                    index += 2;
                }
                for (int value : new int[] {0x21, 2, 4, 0, 0, 0, 0}) out.writeShort(value);
                return defineClass(name, bytes.toByteArray(), 0, bytes.size());
            } catch (java.io.IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class Late {}

    static class Slow {
        static {
            try {
                Thread.sleep(300);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static void run(String name, Runnable work) throws Exception {
        Thread thread = new Thread(work, name);
        thread.start();
        thread.join();
    }

    static void variety() throws Exception {
        new Slow();
        Object arrays = new Boot[1][1];
        Proxy.newProxyInstance(Boot.class.getClassLoader(), new Class<?>[] {Runnable.class}, (p, m, a) -> arrays);
        run("first", () -> new Maker().make("twin.Twin"));
        run("second", () -> new Maker().make("twin.Twin"));
        run(ODD + ";", () -> new Maker().make(ODD));

        // Several threads meet a new loader at once.
        Maker shared = new Maker();
        CyclicBarrier together = new CyclicBarrier(4);
        Thread[] racers = new Thread[4];
        for (int i = 0; i < racers.length; i++) {
            String prefix = "race.C" + i + "_";
            racers[i] = new Thread(() -> {
                try {
                    together.await();
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
                for (int n = 0; n < 50; n++) shared.make(prefix + n);
            });
            racers[i].start();
        }
        for (Thread racer : racers) racer.join();
    }

    static void churn(int count) {
        WeakReference<Object> first = new WeakReference<>(new Maker().make("churn.First"));
        for (int i = 1; i < count; i++) {
            new Maker().make("churn.C" + i);
            if (i % 5000 == 0) System.gc();
        }
        System.gc();
        System.out.println("unloaded: " + (first.get() == null));
    }

    static void exitAmidLoading() throws Exception {
        for (int i = 0; i < 3; i++) {
            Thread loader = new Thread(() -> {
                while (true) new Maker().make("busy.Busy");
            });
            loader.setDaemon(true);
            loader.start();
        }
        new Maker().make("busy.Busy");
        Thread.sleep(50);
        new Thread(() -> System.exit(7)).start();
        System.exit(7);
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "variety":
                variety();
                break;
            case "wait":
                ((Runnable) () -> System.out.println("ready")).run();
                System.in.read();
                new Late();
                break;
            case "churn":
                churn(Integer.parseInt(args[1]));
                break;
            case "exit":
                exitAmidLoading();
                break;
            default:
                System.out.println(System.getProperty("java.vm.info"));
        }
    }
}
