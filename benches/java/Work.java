import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.sql.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import javax.management.ObjectName;
import javax.tools.*;

/**
 * {@code java Work KIND}: does what each line of input says, and answers {@code took NANOSECONDS}. A line is
 * {@code work UNITS}, {@code collect} or {@code attach LIBRARY OPTIONS}, with tabs between its words.
 */
public class Work {
    interface Unit { void run() throws Exception; }

    static class Value { byte[] bytes; }
    static class Needle { }

    static Unit unit;
    static volatile Object kept;

    static void check(boolean holds) {
        if (!holds) throw new AssertionError("the work gave a wrong result");
    }

    /** 200 transactions, each of which changes a row and sums 20. */
    static Unit h2() throws Exception {
        int rows = 20_000;
        Connection db = DriverManager.getConnection("jdbc:h2:mem:");
        db.createStatement().execute("create table account(id int primary key, branch int, owner varchar, cents bigint)"
                + " as select x, x / 20, 'owner ' || x, 0 from system_range(0, " + (rows - 1) + ")");
        db.createStatement().execute("create index by_branch on account(branch)");
        db.setAutoCommit(false);
        PreparedStatement pay = db.prepareStatement("update account set cents = cents + 1 where id = ?");
        PreparedStatement sum = db.prepareStatement("select sum(cents) from account where branch = ?");
        long[] paid = new long[rows / 20];
        Random random = new Random(1);
        return () -> {
            for (int i = 0; i < 200; i++) {
                int id = random.nextInt(rows);
                pay.setInt(1, id);
                check(pay.executeUpdate() == 1);
                sum.setInt(1, id / 20);
                try (ResultSet found = sum.executeQuery()) {
                    check(found.next() && found.getLong(1) == ++paid[id / 20]);
                }
                db.commit();
            }
        };
    }

    /** Compiles this file and another, and drops the class files. */
    static Unit javac() throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
        Path folder = Path.of(System.getProperty("sources"));
        Iterable<? extends JavaFileObject> sources = files.getJavaFileObjects(folder.resolve("Work.java"), folder.resolve("Turns.java"));
        JavaFileManager dropping = new ForwardingJavaFileManager<JavaFileManager>(files) {
            @Override public JavaFileObject getJavaFileForOutput(Location place, String name, JavaFileObject.Kind kind, FileObject source) {
                return new SimpleJavaFileObject(Path.of(name).toUri(), kind) {
                    @Override public OutputStream openOutputStream() { return OutputStream.nullOutputStream(); }
                };
            }
        };
        return () -> check(compiler.getTask(null, dropping, null, List.of("-nowarn", "-proc:none"), null, sources).call());
    }

    /** Five million objects: each entry has a node, a key, a value and an array. */
    static Unit heap() {
        Map<Long, Object> map = new HashMap<>();
        for (long key = 0; key < 1_250_000; key++) {
            Value value = new Value();
            value.bytes = new byte[(int) (key % 64)];
            map.put(key, value);
        }
        map.put(-1L, new Needle());
        kept = map;
        return () -> { };
    }

    static void park(int depth, long nanos) {
        if (depth > 0) park(depth - 1, nanos); else while (true) LockSupport.parkNanos(nanos);
    }

    /** Stays busy for a second. */
    static void spin() {
        for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; ) { }
    }

    /** The threads wake every so many nanoseconds. */
    static Unit beside(int threads, long nanos) {
        for (int i = 0; i < threads; i++) {
            Thread thread = new Thread(() -> park(100, nanos));
            thread.setDaemon(true);
            thread.start();
        }
        return Work::spin;
    }

    static Unit named(String kind) throws Exception {
        switch (kind) {
            case "h2": return h2();
            case "javac": return javac();
            // By name, since older JDKs cannot compile it.
            case "virtual": return ((Runnable) Class.forName("VirtualThreads").getConstructor().newInstance())::run;
            case "garbage": return () -> { for (int i = 0; i < 2000; i++) kept = new byte[1000]; };
            case "collections": return System::gc;
            case "heap": return heap();
            case "idle": return beside(1000, Long.MAX_VALUE);
            case "waking": return beside(200, 50_000_000);
            default: throw new IllegalArgumentException("no work is named " + kind);
        }
    }

    static void attach(String library, String options) throws Exception {
        Object answer = ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "jvmtiAgentLoad",
                new Object[] {new String[] {'"' + library + '"', '"' + options + '"'}}, new String[] {String[].class.getName()});
        if (!answer.toString().contains("return code: 0")) throw new AssertionError(answer);
    }

    public static void main(String[] args) throws Exception {
        unit = named(args[0]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split("\t");
            long began = System.nanoTime();
            if (words[0].equals("attach")) attach(words[1], words[2]);
            else if (words[0].equals("collect")) System.gc();
            else for (int i = Integer.parseInt(words[1]); i > 0; i--) unit.run();
            long took = System.nanoTime() - began;
            System.out.println("took " + took);
        }
    }
}
