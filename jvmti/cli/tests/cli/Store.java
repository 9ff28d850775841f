import jakarta.servlet.http.*;
import java.io.*;
import java.net.*;
import java.sql.*;
import javax.sql.DataSource;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Tomcat on the loopback address, with H2 behind three pools. It requests each path on its input from itself. */
public class Store extends HttpServlet {
    static final String URL = "jdbc:h2:mem:store;DB_CLOSE_DELAY=-1";
    final DataSource pool;

    Store(DataSource pool) { this.pool = pool; }

    @Override protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String sql = "SELECT NAP(?) AS " + request.getServletPath().substring(1);
        try (Connection connection = pool.getConnection(); PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setLong(1, Long.parseLong(request.getParameter("millis")));
            statement.executeQuery().close();
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }

    public static int nap(long millis) throws InterruptedException {
        Thread.sleep(millis);
        return 1;
    }

    public static void main(String[] args) throws Exception {
        DriverManager.getConnection(URL).createStatement().execute("CREATE ALIAS NAP FOR 'Store.nap'");
        var dbcp = new org.apache.tomcat.dbcp.dbcp2.BasicDataSource();
        dbcp.setUrl(URL);
        var jdbc = new org.apache.tomcat.jdbc.pool.DataSource();
        jdbc.setUrl(URL);
        jdbc.setDriverClassName("org.h2.Driver");
        var hikari = new com.zaxxer.hikari.HikariDataSource();
        hikari.setJdbcUrl(URL);

        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "dbcp", new Store(dbcp)).addMapping("/dbcp");
        Tomcat.addServlet(context, "jdbc", new Store(jdbc)).addMapping("/jdbc");
        Tomcat.addServlet(context, "hikari", new Store(hikari)).addMapping("/hikari");
        tomcat.start();

        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String path; (path = in.readLine()) != null; System.out.println("did " + path)) {
            URI uri = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + path);
            uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream().close();
        }
        System.exit(0);
    }
}
