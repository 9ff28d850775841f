import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import javax.management.ObjectName;
import sun.management.ManagementFactoryHelper;

/** Fills the heap with a given number of objects, attaches for reports, and prints what they cost. */
public class Measure {
    static final int REPORTS = 3;

    static class Value { byte[] bytes; }
    static class Needle {}
    static class Link { Object next; }

    static Object kept;

    static void fill(String shape, long objects) {
        if (shape.equals("list")) {
            kept = new Needle();
            for (long i = 0; i < objects; i++) {
                Link link = new Link();
                link.next = kept;
                kept = link;
            }
            return;
        }
        if (shape.equals("maps")) {
            // Maps in a map: no class has one usual place, which is the worst case for `group`.
            Map<Long, Map<Long, byte[]>> maps = new HashMap<>();
            for (long key = 0; key < objects / 4; key++) {
                maps.computeIfAbsent(key / 4, it -> new HashMap<>()).put(key, new byte[(int) (key % 64)]);
            }
            kept = maps;
            return;
        }
        Map<Long, Object> map = shape.equals("tree") ? new TreeMap<>() : new HashMap<>();
        // Each entry is four objects: the map's node, the key, the value and an array of varying size.
        for (long key = 0; key < objects / 4; key++) {
            Value value = new Value();
            value.bytes = new byte[(int) (key % 64)];
            map.put(key, value);
        }
        map.put(shape.equals("tree") ? objects / 11 : -1L, new Needle());
        kept = map;
    }

    static long megabytes(String key) throws Exception {
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith(key)) return Long.parseLong(line.replaceAll("\\D", "")) / 1024;
        }
        throw new AssertionError(key);
    }

    /** Attaches, and returns the milliseconds for which the JVM was at safepoints meanwhile. */
    static long stop(String library, String options) throws Exception {
        long before = ManagementFactoryHelper.getHotspotRuntimeMBean().getTotalSafepointTime();
        ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "jvmtiAgentLoad",
                new Object[] {new String[] {library, "\"format=json," + options + "\""}},
                new String[] {String[].class.getName()});
        return ManagementFactoryHelper.getHotspotRuntimeMBean().getTotalSafepointTime() - before;
    }

    /** The arguments are a shape, a number of objects, the library, a file for reports, and a query. */
    public static void main(String[] args) throws Exception {
        fill(args[0], Long.parseLong(args[1]));
        System.gc();
        String query = args[4];
        long[] histograms = new long[REPORTS];
        double[] ratios = new double[REPORTS];
        // Resets the peak of the resident size.
        Files.write(Paths.get("/proc/self/clear_refs"), "5".getBytes());
        long before = megabytes("VmRSS");
        for (int i = 0; i < REPORTS; i++) {
            histograms[i] = stop(args[2], "file=" + args[3]);
            ratios[i] = stop(args[2], "file=" + args[3] + "," + query) / (double) histograms[i];
        }
        Arrays.sort(histograms);
        Arrays.sort(ratios);
        String report = new String(Files.readAllBytes(Paths.get(args[3])));
        System.out.printf("%-4s %8s objects, %-28s %.1f histograms of %d ms, peak +%d MB, %s%s%n",
                args[0], args[1], query + ":", ratios[REPORTS / 2], histograms[REPORTS / 2],
                megabytes("VmHWM") - before,
                report.replaceAll("(?s).*(\"walks\":.*?\"partial\":[a-z]+).*", "$1"),
                report.contains("(not traced)") ? ", not traced" : "");
    }
}
