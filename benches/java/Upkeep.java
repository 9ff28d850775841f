import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;

/** What probes cost a program as time goes on. The first argument names a method, which prints numbers. */
public class Upkeep {
    public static class Task000000 implements Runnable {
        public void run() { help(); }
        void help() { }
    }

    static class Loader extends ClassLoader {
        static String template;

        Runnable make(int number, int version) throws Exception {
            if (template == null) template = new String(Files.readAllBytes(Paths.get("Upkeep$Task000000.class")), "ISO-8859-1");
            byte[] bytes = template.replace("000000", "" + (100_000 + number)).getBytes("ISO-8859-1");
            bytes[7] = (byte) version;
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void printMebibytes() throws IOException {
        System.gc();
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmRSS")) System.out.println(Long.parseLong(line.replaceAll("\\D", "")) / 1024);
        }
    }

    /** The milliseconds for 10,000 classes of this version in one loader, and for 40,000. */
    static void define(int version) throws Exception {
        Loader loader = new Loader();
        long began = System.nanoTime();
        for (int i = 1; i <= 40_000; i++) {
            loader.make(i, version).run();
            if (i == 10_000 || i == 40_000) System.out.println((System.nanoTime() - began) / 1_000_000);
        }
    }

    /** The resident memory after 24,000 classes that are dropped, and after 120,000. */
    static void drop() throws Exception {
        for (int i = 1; i <= 120_000; i++) {
            new Loader().make(i, 52).run();
            if (i % 2000 == 0) System.gc();
            if (i == 24_000 || i == 120_000) printMebibytes();
        }
    }

    /** The median milliseconds of rounds 5 to 15 and the resident memory, and the same of the last 11. */
    static void cycle(String agent) throws Exception {
        List<Runnable> tasks = new ArrayList<>();
        Loader loader = new Loader();
        while (tasks.size() < 334) tasks.add(loader.make(tasks.size(), 52));
        VirtualMachine self = VirtualMachine.attach(ManagementFactory.getRuntimeMXBean().getName().split("@")[0]);
        long[] latest = new long[11];
        for (int round = 1; round <= 500; round++) {
            long began = System.nanoTime();
            self.loadAgentPath(agent, round == 1 ? "method=Upkeep$Task*::*,file=cycle.json" : "start");
            tasks.forEach(Runnable::run);
            self.loadAgentPath(agent, "stop");
            latest[round % 11] = System.nanoTime() - began;
            if (round == 15 || round == 500) {
                System.out.println(Arrays.stream(latest).sorted().toArray()[5] / 1_000_000);
                printMebibytes();
            }
        }
    }

    static int depth;

    static int dive(Object argument) {
        depth++;
        return dive(argument) + 1;
    }

    /** The least depth at which a recursion overflows, while the compilers come in. */
    static void recurse() {
        int least = Integer.MAX_VALUE;
        for (int i = 0; i < 100; i++) {
            depth = 0;
            try { dive(""); } catch (StackOverflowError e) { least = Math.min(least, depth); }
        }
        System.out.println(least);
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "define": define(Integer.parseInt(args[1])); break;
            case "drop": drop(); break;
            case "cycle": cycle(args[1]); break;
            default: recurse();
        }
    }
}
